from bossa_core.plots.style import axis, draw, row_axis
from bossa_core.plots.wrapping import wrap_labels, wrapped


def test_lines_break_at_commas_first_and_markup_takes_no_room():
    assert wrapped("BOSSA, level 1, M 128  <b>55%</b>", 16) == "BOSSA, level 1, <br>M 128  <b>55%</b>"
    assert wrapped("one two three<br>four", 8) == "one two <br>three<br>four"
    assert wrapped("a&amp;b <b>c</b>", 5) == "a&amp;b <b>c</b>"
    assert wrapped("unbreakable", 4) == "unbreakable"


def test_rows_grow_with_their_labels_and_only_once():
    labels = [f"BOSSA, level {level}, M 1,024, B 10, intersection kernel" for level in range(10)]
    figure = wrap_labels(draw([], xaxis=axis("Time"), yaxis=row_axis(labels), height=390))
    assert [label.replace("<br>", "") for label in figure.layout.yaxis.ticktext] == labels
    assert figure.layout.height > 130 + 10 * 2 * 16
    before = figure.to_dict()
    assert wrap_labels(figure).to_dict() == before
