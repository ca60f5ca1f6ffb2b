import json
import zipfile
from io import BytesIO

import numpy as np
import pytest

from bossa_core import InputError, LocalDescriptors, compare, train
from bossa_core.experiments.spec import make_spec
from bossa_core.export.bundles import export_bundle
from bossa_core.export.html import html_report
from bossa_core.results import store
from bossa_core.serving.allowance import allowed_plan
from bossa_core.serving.viewers import Viewer


@pytest.fixture
def features(photographs, tmp_path):
    """Write features of a shape, in shuffled order, that give each image's class away."""

    def features(shape, change=lambda paths, values: (paths, values)):
        rng, files = np.random.default_rng(0), sorted(photographs.glob("*/*"))
        values = rng.normal(0, 0.05, (len(files), *shape, 4))
        values += np.eye(4).repeat(12, axis=0).reshape(len(files), *[1] * len(shape), 4)
        order = rng.permutation(len(files))
        paths, values = change([f"{files[at].parent.name}/{files[at].name}" for at in order], values[order])
        np.savez(tmp_path / "My Features.npz", paths=paths, features=values)
        return f"FILE:{tmp_path / 'My Features.npz'}"

    return features


def test_embeddings_are_matched_by_path_and_their_folder_never_travels(photographs, features, tmp_path):
    as_on_windows = features((), lambda paths, values: ([path.replace("/", "\\") for path in paths], values))
    table = compare(photographs, descriptor=as_on_windows, level=[0, 1])
    assert table[["descriptor", "pooling", "accuracy"]].values.tolist() == [["file:My Features.npz", "mean", 1]]
    sweep = store.load_sweep(table.attrs["sweep"])
    bundle = zipfile.ZipFile(BytesIO(export_bundle(sweep)))
    assert not any(tmp_path.name.encode() in bundle.read(name) for name in bundle.namelist())
    assert tmp_path.name not in html_report(sweep)
    scrambled = features((), lambda paths, values: (sorted(paths), values))
    assert compare(photographs, descriptor=scrambled)["accuracy"][0] < 0.6


def test_local_descriptors_go_through_a_pooling_without_their_padding(photographs, features):
    def padded(paths, values):
        values[::2, 5:] = np.nan
        return paths, values

    table = compare(photographs, descriptor=features((10,), padded), pooling=["bow", "vlad"], words=8)
    assert table["descriptor_count"].tolist() == [24 * 15] * 2
    assert table["accuracy"][0] > 0.9
    with pytest.raises(InputError, match="needs a grid"):
        compare(photographs, descriptor=features((10,)), words=4, pyramid=1)
    assert compare(photographs, descriptor=features((2, 2)), pooling="mean", pyramid=1)["signature_length"][0] == 20


def test_surplus_rows_are_named_and_a_sweep_file_finds_the_features_beside_it(photographs, features, tmp_path):
    features((), lambda paths, values: ([*paths, "cat/extra.png"], np.vstack([values, values[:1]])))
    (tmp_path / "sweep.toml").write_text(f"descriptor = {json.dumps('file:My Features.npz')}")
    with pytest.warns(UserWarning, match="not used: cat/extra.png"):
        assert compare(photographs, spec=tmp_path / "sweep.toml")["accuracy"][0] == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            lambda paths, values: ([p.replace("rocket/03", "rocket/3") for p in paths], values),
            "rocket/03.png.*rocket/3",
        ),
        (lambda paths, values: (np.array(paths, object), values), "astype"),
        (lambda paths, values: (paths[1:], values), "a row or a matrix per path"),
        (lambda paths, values: ([paths[0], *paths[:-1]], values), "several rows"),
        (lambda paths, values: (paths, values * np.inf), "NaN or infinity"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(photographs, features, change, cause):
    with pytest.raises(InputError, match=cause):
        compare(photographs, descriptor=features((), change))


def test_neither_a_model_nor_a_visitor_can_use_a_file(photographs, features):
    with pytest.raises(InputError, match="cannot use features from a file"):
        train(photographs, descriptor=features(()))
    with pytest.raises(InputError, match="Give their arrays to Pooler"):
        LocalDescriptors(descriptor=features(())).fit_transform([np.zeros((32, 32), np.uint8)])
    for name in ("file:/nowhere.npz", features(()), "net:microsoft/resnet-50"):
        with pytest.raises(InputError, match="Only the owner"):
            allowed_plan(Viewer("someone", is_owner=False), make_spec({"channels": [{}, {"descriptor": name}]}))
