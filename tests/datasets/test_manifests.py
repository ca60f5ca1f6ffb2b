import csv
import io
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bossa_core.errors import InputError
from tests.support.sample_files import images_named, labels, load, parts, reasons, warning, write_files

FILES = ["img/a.png", "img/b b.png", "img/c,d.png", "img/é.png"]
LABELS = ["01", "1", "NA", "null", "1.0", "a;b", "a,b", 'say "x"', "=1+1", "<b>x</b>", "Größe", "label"]


@pytest.fixture
def manifest(tmp_path):
    write_files(tmp_path, images_named(*FILES))
    return lambda content: write_files(tmp_path, {"list.csv": content}) / "list.csv"


@given(
    names=st.lists(st.sampled_from(LABELS), min_size=4, max_size=4),
    header=st.tuples(
        st.sampled_from(["path", "File Name", " IMAGE ", "image_path"]),
        st.sampled_from(["label", "Class", "category"]),
        st.sampled_from(["split", "Set"]),
        st.sampled_from(["group", "Patient ID"]),
    ),
    order=st.permutations(range(4)),
    delimiter=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    above=st.sampled_from([[], [["My images, March; final"], []], [["", "", "", ""]]]),
    slash=st.sampled_from("/\\"),
    padding=st.integers(0, 2),
)
def test_any_spreadsheet_form_reads_as_the_clean_one(
    manifest, names, header, order, delimiter, encoding, newline, quoting, above, slash, padding
):
    paths = [file.replace("/", slash) for file in FILES]
    rows = [header, *zip(paths, names, ["train", "Training ", "VAL", "test"], ["07", "07", "7", "NA"], strict=True)]
    table = [[row[column] for column in order] + [""] * padding for row in rows]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=newline, quoting=quoting)
    writer.writerows([*above, *table[:3], [""] * 4, *table[3:], []])
    dataset = load(manifest(text.getvalue().encode(encoding)))
    assert labels(dataset) == dict(zip(FILES, names, strict=True))
    assert (dataset.splits, dataset.groups) == ((("train", "train", "val", "test"),), (0, 0, 1, 2))
    assert not dataset.skipped


@given(st.text(st.characters(categories=["Lu", "Ll", "Nd"], min_codepoint=0x80, max_codepoint=0x52F), min_size=1))
def test_utf8_is_never_taken_for_another_encoding(manifest, label):
    label = unicodedata.normalize("NFC", label)
    assert load(manifest(f"path,label\nimg/a.png,{label}\n")).classes == [label]


def test_paths_may_be_absolute_or_climb_or_differ_in_case(tmp_path):
    write_files(tmp_path, images_named("img/a.png", "img/b.png", "img/c.png", "img/d.png"))
    rows = f"path,label\n{tmp_path}/img/a.png,x\n{tmp_path}/img/b.png,x\n./../img/c.png,y\n../IMG/D.PNG,y\n"
    dataset = load(write_files(tmp_path, {"lists/m.csv": rows}) / "lists/m.csv")
    assert list(labels(dataset)) == ["../IMG/D.PNG", "../img/c.png", "a.png", "b.png"]
    assert not dataset.skipped


def test_invisible_characters_make_no_new_class(manifest):
    rows = "path,label\nimg/a.png,x\0\nimg/b b.png,\u00a0x\nimg/é.png,x\u200b\n"
    assert [image.label for image in load(manifest(rows)).images] == ["x"] * 3


def test_bad_rows_are_named(manifest):
    dataset = load(manifest("path,label\nimg/a.png,x\nimg/gone.png,x\nimg/é.png\n,y\nimg,y\npath,label\nimg/a.png,x\n"))
    assert labels(dataset) == {"img/a.png": "x"}
    assert reasons(dataset) == {
        "img": "it is not a file",
        "img/gone.png": "the file does not exist (paths count from the manifest's folder)",
        "img/é.png": "line 4 of list.csv has no label",
        "list.csv": "line 5 of list.csv has no path",
    }
    assert warning(dataset, "1 repeated row")


def test_a_file_listed_under_two_labels_is_a_duplicate(manifest):
    dataset = load(manifest("path,label\nimg/a.png,x\nimg/a.png,y\n"))
    assert (labels(dataset), dataset.groups) == ({"img/a.png": "x", "img/a.png (2)": "y"}, (0, 0))
    assert warning(dataset, "different labels")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        ("path,label\n", "no rows"),
        ("image,cat,dog\nimg/a.png,1,0\n", "Its columns are image, cat, dog"),
        ("path,class,category\nimg/a.png,x,y\n", "class and category could each be the label"),
        ("path,label,Label\nimg/a.png,x,y\n", "label and Label"),
        ("path,label\nimg/c,d.png,x\n", "line 2 has more cells"),
        ('path,label\nimg/a.png,"x\nimg/é.png,y\n', "quotation"),
        ("path,label,split\nimg/a.png,x,train\nimg/é.png,x,tset\n", "line 3 of list.csv, the split is 'tset'"),
        ("path,label\nnowhere/z.png,x\n", "no column names an image.*nowhere/z.png"),
    ],
)
def test_what_is_ambiguous_or_broken_is_refused_by_name(manifest, content, message):
    with pytest.raises(InputError, match=message):
        load(manifest(content))


def test_rows_without_a_split_are_unused(manifest):
    dataset = load(manifest("path,label,split\nimg/a.png,x,train\nimg/b b.png,x,\nimg/é.png,x,test\n"))
    assert list(parts(dataset).values()) == ["train", "unused", "test"]
    assert warning(dataset, "no split").endswith("lines 3.")


def test_row_numbers_and_missing_values_as_r_writes_them(manifest):
    rows = 'path\tlabel\tsplit\tpatient\n"1"\timg/a.png\tNA\ttrain\tNA\n"2"\timg/b b.png\tx\tNA\tNA\n'
    dataset = load(manifest(rows + '"3"\timg/é.png\tx\ttest\t7\n'))
    assert list(labels(dataset).values()) == ["NA", "x", "x"]
    assert (dataset.splits, dataset.groups) == ((("train", "unused", "test"),), (0, 0, 1))
    assert warning(dataset, "2 rows whose patient is NA form one group")


def test_any_column_can_be_the_group(manifest):
    path = manifest("path,label,Site,group\nimg/a.png,x,north,1\nimg/b b.png,x,south,1\nimg/é.png,y,north,2\n")
    assert load(path).columns == ("path", "label", "Site", "group")
    assert [load(path, group=rule).groups for rule in ("auto", "column:site", "none")] == [
        (0, 0, 1),
        (0, 1, 0),
        (0, 1, 2),
    ]
    with pytest.raises(InputError, match=r"no column 'ward'.*Site"):
        load(path, group="column:ward")


def test_a_folder_without_class_folders_uses_the_manifest_inside_it(manifest):
    dataset = load(manifest("path,label\nimg/a.png,x\nimg/b b.png,y\nimg/é.png,y\n").parent)
    assert dataset.classes == ["x", "y"]
    assert reasons(dataset) == {"img/c,d.png": "list.csv does not list it"}


def test_class_folders_win_over_a_table_of_a_few_files_unless_it_is_called_manifest(tmp_path):
    write_files(tmp_path, {**images_named("x/a.png", "x/b.png", "y/a.png"), "odd.csv": "file,class\nx/a.png,z\n"})
    assert load(tmp_path).classes == ["x", "y"]
    assert warning(load(tmp_path), "odd.csv (the classes come from folder:1; for its own, give the label column:class)")
    (tmp_path / "odd.csv").rename(tmp_path / "Manifest.csv")
    assert load(tmp_path).classes == ["z"]


def test_a_full_table_supersedes_class_folders_and_keeps_their_split(tmp_path):
    names = ["train/x/a.png", "train/y/a.png", "test/x/a.png", "test/y/a.png"]
    write_files(tmp_path, {**images_named(*names), "all.csv": "path,label\n" + "".join(f"{n},z\n" for n in names)})
    assert (load(tmp_path).classes, load(tmp_path).splits) == (["z"], (("test", "test", "train", "train"),))


def test_rival_manifests_are_refused(manifest):
    folder = write_files(manifest("path,label\nimg/a.png,x\n").parent, {"other.csv": "path,label\nimg/a.png,y\n"})
    with pytest.raises(InputError, match=r"list\.csv, other\.csv"):
        load(folder)
