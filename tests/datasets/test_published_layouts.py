"""Datasets as competitions and hubs publish them: flat folders of images, with the labels in tables."""

import io
import json
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from bossa_core.errors import InputError
from tests.support.sample_files import (
    encoded,
    images_named,
    labels,
    load,
    parts,
    picture,
    reasons,
    warning,
    write_files,
    zipped,
)


@pytest.fixture(params=["folder", "zip"])
def published(request, tmp_path):
    def publish(images, tables):
        files = images_named(*images) | tables
        if request.param == "folder":
            return load(write_files(tmp_path, files))
        return load(write_files(tmp_path, {"set.zip": zipped({f"set/{n}": c for n, c in files.items()})}) / "set.zip")

    return publish


@pytest.mark.parametrize(
    "cell", ["{}", "{}.PNG", "scans/{}", "C:\\Users\\ann\\scans\\{}.png", "/content/scans/{}.png", "set/scans/{}.png"]
)
def test_files_are_found_by_name_when_no_path_leads_to_one(published, tmp_path, cell):
    table = f"id,breed\n{cell.format('1.2.3')},x\n{cell.format('b')},y\n"
    dataset = published(["scans/1.2.3.png", "scans/b.png"], {"labels.csv": table, "scans/b.xml": "<box/>"})
    assert labels(dataset) == {"scans/1.2.3.png": "x", "scans/b.png": "y"}
    assert warning(dataset, "found by name")


def test_a_manifest_given_by_itself_finds_its_files_by_name(tmp_path):
    write_files(tmp_path, {**images_named("part_1/a.png", "part_2/b.png"), "meta.csv": "image_id,dx\na,x\nb,y\n"})
    assert labels(load(tmp_path / "meta.csv")) == {"part_1/a.png": "x", "part_2/b.png": "y"}


def test_a_name_never_stands_for_another_file(published):
    table = "file,label\n/old/cat/1.png,cat\n/old/cat/2.png,cat\n3.png,cat\n"
    dataset = published(["cat/1.png", "dog/2.png", "cat/3.png", "dog/3.png"], {"manifest.csv": table})
    assert labels(dataset) == {"cat/1.png": "cat"}
    assert reasons(dataset)["3.png"] == "several files have this name: cat/3.png, dog/3.png"


def test_a_missing_file_is_not_replaced_by_a_namesake(published):
    dataset = published(["1.png", "old/2.png"], {"manifest.csv": "file,label\n1.png,x\n2.png,y\n"})
    assert labels(dataset) == {"1.png": "x"}


def test_a_training_table_means_the_training_folder_and_a_sample_submission_means_nothing(published):
    images = ["train_images/1.png", "train_images/2.png", "test_images/1.png", "test_images/3.png"]
    tables = {"train.csv": "id,label\n1,x\n2,y\n3,y\n", "sample_submission.csv": "id,label\n1,x\n3,x\n"}
    assert labels(published(images, tables)) == {"train_images/1.png": "x", "train_images/2.png": "y"}


@pytest.mark.parametrize("table", ["{}.csv", "{}_labels.csv", "{}/metadata.csv"])
def test_a_table_for_each_part_gives_the_split(published, table):
    images = ["test/1.png", "test/2.png", "train/1.png", "train/2.png"]
    tables = {
        table.format("train"): "file_name,label\n1.png,cat\n2.png,dog\n",
        table.format("test"): "file_name,label\n1.png,dog\n2.png,cat\n",
    }
    dataset = published(images, tables)
    assert labels(dataset) == dict(zip(images, ["dog", "cat", "cat", "dog"], strict=True))
    assert parts(dataset) == {name: name.split("/")[0] for name in images}
    assert not dataset.skipped


def test_a_part_whose_table_is_unusable_is_named(published):
    tables = {"train.csv": "file,label\n1.png,x\n", "test.csv": "file,label\n2.png,\n"}
    assert "test.csv (its column:label is empty)" in warning(published(["1.png", "2.png"], tables), "not used")


def test_the_only_other_column_is_the_class(published):
    table = {"meta.csv": "image_id,has_cactus\n1,0\n2,1\n"}
    assert published(["part_1/1.png", "part_2/2.png"], table).classes == ["0", "1"]


def rows(template, *columns):
    return "".join(template.format(*cells) + "\n" for cells in zip(*columns, strict=True))


def workbook(**sheets):
    book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    for name, lines in sheets.items():
        sheet = book.create_sheet(name)
        for line in lines:
            sheet.append(line)
    book.save(file)
    return file.getvalue()


IDS = ["k1", "k2", "k3", "k4", "k5", "k6"]
NUMBERS, KINDS = [0, 1, 0, 1, 0, 1], ["ant", "bee"] * 3
SIDES = ["train"] * 4 + ["test"] * 2
FLAT = [f"images/{name}.jpg" for name in IDS]
SORTED = [f"images/{kind}/{name}.jpg" for kind, name in zip(KINDS, IDS, strict=True)]
BY_SIDE = [f"{side}/{name}.jpg" for side, name in zip(SIDES, IDS, strict=True)]
PAIRS = list(zip(IDS, KINDS, strict=True))
ONE_HOT = ["1,0", "0,1"] * 3


def per_side(name, template, *columns, header=""):
    """A table for the first four rows, and one for the last two."""
    halves = {"train": slice(4), "test": slice(4, 6)}
    return {name.format(side): header + rows(template, *(c[half] for c in columns)) for side, half in halves.items()}


# Each gives the six images their KINDS. The flag says whether it also gives their SIDES.
LAYOUTS = {
    "isic": (FLAT, {"GroundTruth.csv": "image,ant,bee,UNK\n" + rows("{},{},0.0", IDS, ONE_HOT)}, False),
    "roboflow": (BY_SIDE, per_side("{}/_classes.csv", "{}.jpg, {}", IDS, ONE_HOT, header="filename, ant, bee\n"), True),
    "decimal commas": (FLAT, {"t.csv": "Bild;ant;bee\n" + rows("{};{}", IDS, ["1,0;0,0", "0,0;1,0"] * 3)}, False),
    "titles and no header": (FLAT, {"gt.csv": "sep=,\nMy insects\n" + rows("{}.jpg,{}", IDS, KINDS)}, False),
    "class, then name": (FLAT, {"gt.txt": rows("{} {}.jpg", KINDS, IDS)}, False),
    "cifar": (
        [f"{side}/{name}.jpg" for side in ("train", "test") for name in IDS],
        {"trainLabels.csv": "id,label\n" + rows("{},{}", IDS, KINDS)},
        False,
    ),
    "ham10000": (
        [],
        {f"{top}_part_{n % 2}/{IDS[n]}.jpg": encoded(picture(n)) for top in ("HAM_images", "again") for n in range(6)}
        | {"metadata.csv": "image_id,dx\n" + rows("{},{}", IDS, KINDS), "hmnist.csv": ("7," * 800 + "\n") * 3},
        False,
    ),
    "headerless": (FLAT, {"gt.csv": rows("{}.jpg,{}", IDS, KINDS)}, False),
    "headerless, class first": (FLAT, {"gt.txt": rows("{}\t{}", KINDS, IDS)}, False),
    "unknown headings": (FLAT, {"t.csv": "nr;Bild;Art\n" + rows("{};{}.jpg;{}", range(6), IDS, KINDS)}, False),
    "number and name": (FLAT, {"t.txt": rows("{}.jpg {} {}", IDS, NUMBERS, KINDS)}, False),
    "converted images": (FLAT, {"t.csv": "scan,label\n" + rows("raw/{}.dcm,{}", IDS, KINDS)}, False),
    "urls": (FLAT, {"t.csv": "url,label\n" + rows("https://example.org/p/{}.jpg?s=1,{}", IDS, KINDS)}, False),
    "mask column": (
        [*FLAT, *(f"masks/{name}.png" for name in IDS)],
        {"t.csv": "mask,scan,label\n" + rows("masks/{0}.png,{0},{1}", IDS, KINDS)},
        False,
    ),
    "split by values": (FLAT, {"t.csv": "f,label,use\n" + rows("{},{},{}", IDS, KINDS, SIDES)}, True),
    "fastai": (FLAT, {"t.csv": "path,label,is_valid\n" + rows("{},{},{}", FLAT, KINDS, "000011")}, True),
    "food-101": (
        SORTED,
        per_side("meta/{}.txt", "{}/{}", KINDS, IDS)
        | {"meta/test.json": '{"ant": ["ant/k5"], "bee": ["bee/k6"]}', "meta/classes.txt": "ant\nbee\n"},
        True,
    ),
    "indoor": (SORTED, per_side("{}Images.txt", "{}/{}.jpg", KINDS, IDS), True),
    "ucf": (SORTED, per_side("lists/{}list01.txt", "{}/{}.jpg {}", KINDS, IDS, NUMBERS), True),
    "cub": (
        SORTED,
        {
            "images.txt": rows("{} {}/{}.jpg", range(1, 7), KINDS, IDS),
            "image_class_labels.txt": rows("{} {}", range(1, 7), [1, 2] * 3),
            "train_test_split.txt": rows("{} {}", range(1, 7), [1, 1, 1, 1, 0, 0]),
            "classes.txt": "1 ant\n2 bee\n",
            "bounding_boxes.txt": rows("{} 1.0 2.0 3.0 4.0", range(1, 7)),
        },
        True,
    ),
    "nih": (
        FLAT,
        {
            "Data_Entry.csv": "Image Index,Finding Labels,Age\n" + rows("{}.jpg,{},50", IDS, KINDS),
            "train_val_list.txt": rows("{}.jpg", IDS[:4]),
            "test_list.txt": rows("{}.jpg", IDS[4:]),
            "BBox_List.csv": "Image Index,Finding Label,x\nk1.jpg,wasp,3\n",
        },
        True,
    ),
    "tiny imagenet": (
        [*(f"train/{kind}/images/{name}.jpg" for kind, name in zip(KINDS, IDS[:4], strict=False)), "val/images/k5.jpg",
         "val/images/k6.jpg", "test/images/t.jpg"],
        {
            "train/ant/ant_boxes.txt": "k1.jpg\t0\t1\t9\t9\nk3.jpg\t0\t2\t8\t9\n",
            "val/val_annotations.txt": "k5.jpg\tant\t0\t1\t9\t9\nk6.jpg\tbee\t0\t2\t9\t7\n",
            "words.txt": "ant\tan ant, emmet\nbee\ta bee\n",
        },
        True,
    ),
    "yolo labels beside classes": (SORTED, {f"labels/{name}.txt": "0 0.5 0.5 0.1 0.1\n" for name in IDS}, False),
    "captions beside classes": (SORTED, {"metadata.csv": "file_name,text\n" + rows("{},a {}", SORTED, IDS)}, False),
    "jsonl": (BY_SIDE, per_side("{}/metadata.jsonl", '{{"file_name": "{}.jpg", "label": "{}"}}', IDS, KINDS), True),
    "json mapping": (FLAT, {"t.json": json.dumps(dict(zip(FLAT, KINDS, strict=True)))}, False),
    "json by class": (FLAT, {"t.json": json.dumps({"ant": IDS[::2], "bee": IDS[1::2]})}, False),
    "json by part": (
        FLAT,
        {"t.json": json.dumps({"train": [[FLAT[n], n % 2, KINDS[n]] for n in range(4)],
                               "test": [[FLAT[n], n % 2, KINDS[n]] for n in (4, 5)]})},
        True,
    ),
    "label studio": (
        FLAT,
        {"export.json": json.dumps([
            {"id": n, "data": {"image": f"/data/upload/3/0a1b2c3d-{IDS[n]}.jpg"},
             "annotations": [{"id": n, "result": [{"type": "choices", "value": {"choices": [KINDS[n]]}}]}]}
            for n in range(6)
        ])},
        False,
    ),
    "coco": (
        FLAT,
        {"t.json": json.dumps({
            "images": [{"id": n, "file_name": f"{IDS[n]}.jpg"} for n in range(6)],
            "annotations": [{"image_id": n, "category_id": n % 2} for n in range(6)],
            "categories": [{"id": 0, "name": "ant"}, {"id": 1, "name": "bee"}],
        })},
        False,
    ),
    "workbook": (FLAT, {"t.xlsx": workbook(Sheet=[["Survey"], [], ["Photo", "Class"], *PAIRS])}, False),
    "a sheet for each part": (
        FLAT,
        {"t.xlsx": workbook(train=PAIRS[:4], test=PAIRS[4:])},
        True,
    ),
    "parquet": (FLAT, {"t.parquet": pd.DataFrame({"f": FLAT, "label": KINDS, "split": SIDES}).to_parquet()}, True),
}  # fmt: skip


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_published_layout_gives_its_classes_and_its_split(published, layout):
    images, tables, has_split = LAYOUTS[layout]
    dataset = published(images, tables)
    assert {Path(name).stem: label for name, label in labels(dataset).items()} == dict(PAIRS)
    assert len(dataset.splits) == has_split
    if has_split:
        assert {Path(name).stem: part for name, part in parts(dataset).items()} == dict(zip(IDS, SIDES, strict=True))


def test_numbered_lists_give_several_splits(published):
    names = [name.removeprefix("images/") for name in SORTED]
    tables = per_side("labels/{}1.txt", "{}", names) | per_side("labels/{}2.txt", "{}", names[::-1])
    dataset = published(SORTED, tables)
    tested = [
        {Path(i.name).stem for i, part in zip(dataset.images, s, strict=True) if part == "test"} for s in dataset.splits
    ]
    assert tested == [{"k5", "k6"}, {"k1", "k2"}]


def test_a_file_in_both_lists_of_a_split_is_on_both_sides_and_the_leak_is_told(published):
    dataset = published(SORTED, {"train.txt": rows("{}", SORTED[:5]), "test.txt": rows("{}", SORTED[4:])})
    assert sorted(dataset.splits[0]) == ["test"] * 2 + ["train"] * 5
    assert warning(dataset, "Duplicates lie across")


def test_a_second_table_gives_the_groups_and_more_columns(published):
    metadata = "image,sex,site,lesion_id\n" + rows("{},{},{},{}", IDS, "mmmfff", "abcabc", "112233")
    dataset = published(FLAT, LAYOUTS["isic"][1] | {"Metadata.csv": metadata})
    assert (dataset.classes, dataset.groups) == (["ant", "bee"], (0, 0, 1, 1, 2, 2))
    assert {"sex", "site"} < set(dataset.columns)


def test_every_table_that_is_not_used_is_named_with_its_reason(published):
    tables = {
        "sample_submission.csv": "id,label\nk1,x\n",
        "other.csv": "path,label\nelsewhere.jpg,x\n",
        "broken.json": "{",
        "sizes.csv": "file,width,height\n" + rows("{},{},{}", IDS, [4, 4, 5, 5, 6, 6], [1, 2, 2, 1, 1, 2]),
        "k1.txt": "0 0.5",
    }
    dataset = published(SORTED, tables)
    for name, reason in zip(
        tables, ["made-up", "no column names", "not valid JSON", "width", "one image"], strict=True
    ):
        assert reason in warning(dataset, name)


@pytest.mark.parametrize("given", ["images", "meta/labels.csv"])
def test_a_table_near_its_images_is_found_from_either(tmp_path, given):
    table = "labels.csv" if given == "images" else given
    write_files(tmp_path, images_named(*FLAT) | {table: "id,label\n" + rows("{},{}", IDS, KINDS)})
    assert labels(load(tmp_path / given)) == dict(zip(FLAT, KINDS, strict=True))


def test_a_table_beside_a_folder_is_not_taken_for_its_row_numbers(tmp_path):
    write_files(tmp_path, images_named("images/1.png", "images/2.png") | {"other.csv": "id,label\n1,x\n2,y\n"})
    with pytest.raises(InputError, match="no class folders"):
        load(tmp_path / "images")


def test_two_formats_of_one_dataset_are_not_pooled(published):
    images, tables = [], {}
    for top, suffix in (("Scenes", "jpg"), ("ScenesAllBands", "png")):
        names = [f"{kind}/{name}.{suffix}" for name, kind in PAIRS]
        images += [f"{top}/{name}" for name in names]
        tables |= per_side(top + "/{}.csv", "{},{}", names, KINDS, header="Filename,Label\n")
    dataset = published(images, tables)
    assert labels(dataset) == {f"{kind}/{name}.jpg": kind for name, kind in PAIRS}
    assert sorted(dataset.splits[0]) == sorted(SIDES)
    assert "another format" in warning(dataset, "ScenesAllBands/train.csv")


@pytest.mark.parametrize(("table", "header"), [("list_eval_partition.txt", ""), ("rows.csv", "image_id,kfold")])
def test_a_table_of_folds_gives_no_classes(published, table, header):
    names = [f"faces/{n:06}.jpg" for n in range(9)]
    with pytest.raises(InputError, match="no column that is plainly the class"):
        published(names, {table: "\n".join([header, *(f"{name},{n % 3}" for n, name in enumerate(names))])})


@pytest.mark.parametrize(("heading", "values"), [("predicted_label", "xxyyyy"), ("group", "111222")])
def test_predictions_and_a_study_s_arms_leave_class_folders_as_they_are(published, heading, values):
    names = [f"{'xy'[n // 3]}/{n}.png" for n in range(6)]
    dataset = published(
        names, {"notes.csv": "\n".join([f"file,{heading}", *map(",".join, zip(names, values, strict=True))])}
    )
    assert (labels(dataset), len(set(dataset.groups))) == ({name: name[0] for name in names}, 6)
    assert warning(dataset, "notes.csv")


@pytest.mark.parametrize(
    "heading", ["Patient No.", "PatientName", "pid", "case_number", "StudyInstanceUID", "slide_id"]
)
def test_a_patient_s_column_gives_the_groups_under_its_usual_headings(published, heading):
    rows = (f"{n}.png,{'xy'[n // 4]},{n // 2}" for n in range(8))
    dataset = published([f"{n}.png" for n in range(8)], {"t.csv": "\n".join([f"file,diagnostic,{heading}", *rows])})
    assert dataset.groups == (0, 0, 1, 1, 2, 2, 3, 3)
