"""Pretrained networks against a plain transformers script. They need the networks extra, and the model hub once."""

import numpy as np
import pytest
from PIL import Image

from bossa_core import InputError, compare, load_model, save_model, train
from bossa_core.channel import Channel
from bossa_core.features.networks import Network

transformers = pytest.importorskip("transformers", reason="The networks extra is not installed")
torch = pytest.importorskip("torch")
OWN_EMBEDDINGS = {
    "microsoft/resnet-50": (lambda output: output.pooler_output.flatten(1), 49),
    "google/vit-base-patch16-224": (lambda output: output.last_hidden_state[:, 0], 196),  # Its pooler is untrained.
    "facebook/dinov2-small": (lambda output: output.pooler_output, 256),
}


@pytest.fixture
def folder(tmp_path):
    """A tiny Swin with random weights, which has neither a class token nor a fixed patch size."""
    torch.manual_seed(0)
    config = transformers.SwinConfig(image_size=32, embed_dim=8, depths=[1, 1], num_heads=[1, 1], window_size=4)
    transformers.SwinModel(config).save_pretrained(tmp_path / "Tiny")
    transformers.ViTImageProcessor(size={"height": 32, "width": 32}).save_pretrained(tmp_path / "Tiny")
    return tmp_path / "Tiny"


@pytest.mark.parametrize("name", OWN_EMBEDDINGS)
def test_embeddings_are_those_of_a_plain_script(photographs, name):
    (own, n_cells), images = OWN_EMBEDDINGS[name], [Image.open(photographs / "coffee" / "00.png").crop((0, 0, 80, 50))]
    with torch.inference_mode():
        inputs = transformers.AutoImageProcessor.from_pretrained(name)(images, return_tensors="pt")
        expected = own(transformers.AutoModel.from_pretrained(name)(**inputs)).numpy()
    probe, pooled = (Channel.of(descriptor=f"net:{name}", pooling=each).extractor for each in ("mean", "bossa"))
    np.testing.assert_allclose(probe.describe(np.array(images[0])).values, expected, atol=1e-3, rtol=1e-3)
    assert pooled.describe(np.array(images[0])).values.shape == (n_cells, expected.shape[1])
    assert probe.method.source.provenance().startswith("weights ")


def test_each_image_goes_through_once_in_batches(photographs, folder, monkeypatch):
    batches, run = [], Network.run
    monkeypatch.setattr(Network, "run", lambda *given: batches.append(len(given[2])) or run(*given))
    table = compare(photographs, descriptor=f"net:{folder}", pooling=["mean", "bossa"], words=8)
    compare(photographs, descriptor=f"net:{folder}", pooling="vlad", words=4, seed=1, position=0.5)
    assert sum(batches) == 48 > 4 * len(batches)
    assert table["descriptor"].tolist() == ["net:./Tiny"] * 2
    assert table["descriptor_count"].tolist() == [48, 48 * 16]
    assert (table["accuracy"] > 0.5).all()


def test_a_model_finds_its_network_from_any_folder(photographs, folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_model(train(photographs, descriptor="net:Tiny", pooling="mean"), tmp_path / "probe.bossa")
    monkeypatch.chdir(photographs)
    answer = load_model(tmp_path / "probe.bossa").ask((photographs / "rocket" / "01.png").read_bytes())
    assert (answer.matches[0].path, answer.matches[0].distance) == ("rocket/01.png", pytest.approx(0, abs=1e-4))


def test_pickled_weights_and_a_models_own_code_are_refused(photographs, folder):
    (folder / "own.py").write_text("raise SystemExit('The code ran')")
    config = '{"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}'
    (folder / "config.json").write_text(config)
    with pytest.raises(InputError, match="no code of its own"):
        compare(photographs, descriptor=f"net:{folder}")
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(InputError, match="safetensors"):
        compare(photographs, descriptor=f"net:{folder}")
