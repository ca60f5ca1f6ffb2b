import pytest

from bossa_core.datasets.loader import load_dataset
from bossa_core.datasets.spec import DatasetSpec


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["HAND", "hand", "hand", "hand.", "ｈａｎｄ", "left  leg", "Left leg", "Left leg"], ["Left leg", "hand"]),
        (["A", "a", "Aa", "AA", "01", "1"], ["01", "1", "A", "AA", "Aa", "a"]),
        (["0", "0", "０", "1", "1", "1.0", "1.1", "1.10"], ["0", "1", "1.1", "1.10"]),
    ],
)
def test_spellings_of_a_word_are_one_class_and_short_codes_are_not(photographs, labels, classes):
    rows = "".join(f"rocket/{number:02}.png,{label}\n" for number, label in enumerate(labels))
    (photographs / "list.csv").write_text(f"path,label\n{rows}", encoding="utf-8")
    assert load_dataset(DatasetSpec(source=str(photographs / "list.csv"))).classes == classes
