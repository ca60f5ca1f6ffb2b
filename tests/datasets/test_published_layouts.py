"""Datasets as competitions and hubs publish them: flat folders of images, with the labels in tables."""

import pytest

from bossa_core.errors import InputError
from tests.support.sample_files import images_named, labels, load, parts, reasons, warning, write_files, zipped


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
    assert "test.csv has no label" in warning(published(["1.png", "2.png"], tables), "not used")


def test_a_table_with_no_label_column_is_named(published):
    table = {"meta.csv": "image_id,has_cactus\n1,0\n2,1\n"}
    with pytest.raises(InputError, match="its columns are image_id, has_cactus"):
        published(["part_1/1.png"], table)
    assert "has_cactus" in warning(published(["part_1/1.png", "part_2/2.png"], table), "come from the folders")
