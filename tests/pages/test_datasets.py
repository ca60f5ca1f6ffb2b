"""Adding a dataset, seeing its problems, and choosing its classes, groups and audience."""

import re

import numpy as np

from bossa_core.analysis.percentages import percent
from bossa_core.datasets import cached_files, saved
from bossa_core.results import store
from tests.support.app import (
    add,
    address,
    buttons,
    choose,
    errors,
    figure,
    galleries,
    named,
    opened,
    press,
    rows_of,
    shown_sweep,
    text,
    unescaped,
    work,
)
from tests.support.classroom_pages import (
    photo,
    run,
    scans,
)
from tests.support.sample_files import encoded, picture, write_files, zipped


def test_a_messy_zip_goes_from_upload_to_a_comparison_with_every_problem_named():
    files = {f"export/{'猫' if n < 6 else 'dogs'}/{n}.jpg": photo(n) for n in range(16)} | {
        "__MACOSX/export/dogs/._7.jpg": b"resource fork",
        "export/dogs/Thumbs.db": b"clutter",
        "export/dogs/empty.jpg": b"",
        "export/dogs/cut.jpg": photo(20)[:900],
        "export/dogs/page.jpg": b"<html>Not found</html>",
        "export/dogs/copy.jpg": photo(0),
        "export/dogs/blank.png": encoded(np.zeros((90, 90), np.uint8)),
        "export/dogs/phone.jpg": encoded(picture(21, 2000, 300), "JPEG"),
        "../outside.jpg": photo(22),
    }
    app = opened("datasets")
    named(app.file_uploader, "Zip file").upload("pets.zip", zipped(files))
    press(app, "Add the zip")
    assert (figure(app, "Images"), figure(app, "Majority baseline")) == ("19", percent(13 / 19))
    for problem in (
        r"empty\.jpg: the file is empty",
        r"cut\.jpg: .*cut off",
        r"page\.jpg: it is not an image",
        r"outside\.jpg: ",
        r"Duplicates have different labels.*copy\.jpg",
        r"Tiny classes.*猫 \(6\)",
        r"shrinks 1 image to a longest side of 1280",
    ):
        assert re.search(problem, text(app))
    assert not re.search("Thumbs|MACOSX", text(app))
    assert len(galleries(app)[0]) == 19

    app = work(opened("", **address(press(app, "Compare on it"))))
    assert unescaped(app.title[0].value) == "BoW against BOSSA on pets"
    assert "too few descriptors for the default of 512 words" in text(app)
    assert len(store.results_of(shown_sweep(app))) == 6
    assert "1 of the images gave no descriptors" in text(app)
    assert "1 of the images were first shrunk to 1,280 px" in text(app)


def test_the_owner_adds_a_path_chooses_classes_and_groups_and_removes_it(tmp_path):
    app, folder = opened("datasets"), scans(tmp_path)
    for path in (folder / "missing", folder):
        named(app.text_input, "Folder, zip or manifest").set_value(str(path))
        assert ("There is no folder or file" in errors(press(app, "Add the path"))) != path.exists()
    assert (figure(app, "Images"), figure(app, "Groups")) == ("24", "4")  # The names tell the patients.

    choose(add(app, "Classes", "a", "c"), "Groups", "pattern")
    for pattern, outcome in (("nobody", "fits none of the files"), (r"patient([01])", "Tiny classes")):
        named(app.text_input, "Groups pattern").set_value(pattern).run()
        assert outcome in text(press(app, "Apply"))
    assert figure(app, "Groups") == "10"  # Two patients, and eight files that the pattern does not fit.
    assert (saved.get("scans").classes, saved.get("scans").group) == (("a", "c"), "pattern:patient([01])")

    assert figure(press(app, "Remove this dataset"), "Images") == "384"
    assert saved.find("scans") is None
    assert len(list(folder.rglob("*.jpg"))) == 24


def test_clearing_the_cache_keeps_results(tmp_path):
    def size(app):
        return re.search("The cache holds .*", text(app))[0]

    sweep = run(dataset=scans(tmp_path), words=8)
    leftover = write_files(cached_files.generated_folder(), {"leftover": b"x" * 10**6}) / "leftover"
    app = opened("datasets")
    assert figure(app, "Images") == "384"
    assert size(app) != size(press(app, "Clear the cache"))
    assert not leftover.exists()
    assert len(store.results_of(sweep)) == 2


def test_a_visitor_gets_only_what_is_offered_and_can_change_nothing(become, tmp_path):
    record = saved.add_path(folder := scans(tmp_path))
    sweep = run(dataset=record.id, words=8)
    become("visitor")
    app = opened("", sweep=sweep.id)
    assert "does not offer" in errors(app)
    assert named(app.selectbox, "Dataset").options == ["Tiles (built in)"]

    become("owner")
    app = named(choose(opened("datasets"), "Dataset", record.id).toggle, "Offer to visitors").set_value(True).run()
    assert "Visitors can use this dataset" in text(app)
    become("visitor")
    assert len(rows_of(opened("", sweep=sweep.id), "accuracy")) == 2

    folder.rename(folder.with_name("moved"))
    assert named(opened("datasets").selectbox, "Dataset").options == ["Tiles (built in)"]
    app = opened("datasets", source=record.id)
    assert "scans is no longer at (a path on the server)" in errors(app)
    assert not [*app.file_uploader, *app.text_input]
    assert buttons(app) == {"Compare on it"}
