"""Rules for the class and the split, and the refusals that offer them."""

import re
import shlex

import pytest

from bossa_core.datasets import saved
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.errors import InputError
from bossa_core.experiments.spec import assemble_spec, parse_spec
from bossa_core.export.rerun import rerun_command
from bossa_core.serving.viewers import is_offered
from tests.support.sample_files import images_named, labels, load, parts, reasons, warning, write_files

PAIRS = [(kind, number) for kind in ("ant", "red_bee") for number in (1, 2, 3)]
FLAT = [f"images/k{index}.jpg" for index in range(6)]


def table(header, template):
    rows = (template.format(file=file, kind=kind, n=n) for file, (kind, n) in zip(FLAT, PAIRS, strict=True))
    return "\n".join([header, *rows])


def named(*templates):
    return images_named(*(template.format(kind=kind, n=n) for template in templates for kind, n in PAIRS))


AMBIGUOUS = {
    "class in the name": named("images/{kind}_{n}.jpg", "annotations/trimaps/{kind}_{n}.png"),
    "class in the name, and unlabelled tests": named("train/{kind}.{n}.jpg") | images_named("test1/1.jpg"),
    "versions above classes": named("colour/{kind}/{n}.png", "grey/{kind}/{n}.png"),
    "versions at two depths": named("raw/{kind}/{n}.png", "cropped/v2 final/{kind}/{n}.png"),
    "the same files in the same folders": named("{kind}/web/{n}.png", "{kind}/own/{n}.png"),
    "sites above classes": named("site A/{kind}/a{n}.png", "site B/{kind}/b{n}.png"),
    "subjects above classes": images_named(*(f"{9000 + n}/{kind}/a.png" for kind, n in PAIRS)),
    "two headings": images_named(*FLAT) | {"t.csv": table("file,diagnosis,target", "{file},{kind},{n}")},
    "no heading": images_named(*FLAT) | {"t.csv": table("file,Body part,Grade", "{file},{kind},{n}")},
    "a column among measurements": images_named(*FLAT) | {"t.csv": table("file,Kind,Note", "{file},{kind},{kind} {n}")},
    "no header": images_named(*FLAT) | {"list.txt": table("# id, species, breed", "{file} {n} {kind}")},
    "a column headed group": images_named(*FLAT) | {"t.csv": table("file,group", "{file},{kind}")},
    "rival tables": images_named(*FLAT)
    | {"a.csv": table("file,label", "{file},{n}"), "b.csv": table("file,label", "{file},{kind}")},
    "rival lists": images_named(*FLAT)
    | {"family_train.txt": table("", "{file} {n}"), "variant_train.txt": table("", "{file} {kind}")},
}


@pytest.mark.parametrize("layout", AMBIGUOUS)
def test_each_rule_that_a_refusal_offers_gives_the_classes_that_it_promises(tmp_path, layout):
    with pytest.raises(InputError) as refusal:
        load(write_files(tmp_path, AMBIGUOUS[layout]))
    offers = re.findall(r"--label ('[^']+'|\S+) \(([^)]*)\)", str(refusal.value))
    assert "ant, red_bee" in [classes for _, classes in offers]
    for rule, classes in offers:
        dataset = load(tmp_path, label=shlex.split(rule)[0])
        assert ", ".join(dataset.classes) == classes
        assert len(set(dataset.groups)) > 2
        assert not any("trimaps" in name for name in labels(dataset))


def test_findings_that_overlap_are_no_one_hot_table_and_one_of_them_can_be_the_class(tmp_path):
    rows = "".join(
        f"old/patient{n}/study1/view.jpg,{a},{b}\n" for n, (a, b) in enumerate(["11", "10", "01", ("0", "")])
    )
    files = images_named(*(f"patient{n}/study1/view.jpg" for n in range(4)))
    write_files(tmp_path, files | {"t.csv": f"Path,Edema,Fracture\n{rows}"})
    with pytest.raises(InputError, match="Edema, Fracture"):
        load(tmp_path)
    dataset = load(tmp_path, label="column:fracture")
    assert list(labels(dataset).values()) == ["1", "0", "1"]
    assert reasons(dataset) == {"patient3/study1/view.jpg": "the rule column:fracture gives it no class"}
    assert not any("not used" in caution.fact for caution in dataset.cautions)


@pytest.fixture
def survey(tmp_path):
    names = [
        f"{kind}/{side}_{kind}{n}.png" for (kind, n), side in zip(PAIRS, ["train", "train", "test"] * 2, strict=True)
    ]
    rows = "".join(f"{name},{n},{int(n == 1)}\n" for name, (_, n) in zip(names, PAIRS, strict=True))
    return write_files(tmp_path / "survey", images_named(*names) | {"more.csv": f"file,fold,in test\n{rows}"})


@pytest.mark.parametrize(
    ("rule", "tested"),
    [("auto", []), ("pattern:^[a-z]+", ["3"]), ("column:in test", ["1"]), ("column:fold", ["1", "2", "3"])],
)
def test_a_split_comes_from_a_rule(survey, rule, tested):
    dataset = load(survey, split=rule)
    assert dataset.classes == ["ant", "red_bee"]
    found = [{i.name[-5] for i, part in zip(dataset.images, s, strict=True) if part == "test"} for s in dataset.splits]
    assert found == [{number} for number in tested]


def test_the_advice_for_a_mistyped_split_works(tmp_path):
    write_files(tmp_path, images_named("a.png", "b.png") | {"t.csv": "path,label,split\na.png,x,train\nb.png,y,tset"})
    with pytest.raises(InputError, match="--split none"):
        load(tmp_path)
    assert load(tmp_path, split="none").splits == ()


def test_files_that_a_split_rule_gives_no_part_are_left_out_of_it_and_named(tmp_path):
    write_files(tmp_path, images_named("x/train/a.png", "x/test/a.png", "y/train/a.png", "y/spare/a.png"))
    dataset = load(tmp_path, split="folder:2")
    assert parts(dataset)["y/spare/a.png"] == "unused"
    assert "y/spare/a.png" in warning(dataset, "names no part")


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"label": "none"}, "Unknown label"),
        ({"label": "folder:7"}, "label rule folder:7 fits none"),
        ({"label": "column:kind"}, "no column 'kind'.*fold"),
        ({"split": "pattern:("}, "split pattern"),
        ({"split": "pattern:train"}, "needs train, and val or test"),
        ({"split": "pattern:png"}, "2 to 20 folds"),
    ],
)
def test_a_rule_that_cannot_work_is_refused(survey, rules, message):
    with pytest.raises(InputError, match=message):
        load(survey, **rules)


def test_rules_are_kept_by_sweep_files_rerun_commands_and_saved_datasets(survey):
    rules = {"label": "column:fold", "split": "pattern:^[a-z]+"}
    spec = assemble_spec(source=str(survey), **rules)
    assert parse_spec(spec.to_toml().encode(), "sweep.toml") == spec
    assert "--label column:fold --split 'pattern:^[a-z]+'" in rerun_command(spec)
    record = saved.update(saved.add_path(survey).id, offered=True, classes=["1", "3"], **rules)
    assert (load(record.name).classes, len(load(record.name).splits)) == (["1", "3"], 1)
    assert load(record.name, label="folder:1").classes == ["ant", "red_bee"]
    assert is_offered(DatasetSpec(source=record.id))
    assert not is_offered(DatasetSpec(source=record.id, label="column:file", classes=("1",)))
