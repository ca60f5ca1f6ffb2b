"""The Results page pairs results across sweeps, and its address holds the pair."""

from bossa_core.analysis.comparisons import compare
from bossa_core.analysis.percentages import points
from bossa_core.analysis.text_tables import interval_text
from bossa_core.results import store
from tests.support.app import (
    address,
    choose,
    errors,
    named,
    opened,
    text,
)
from tests.support.classroom_pages import (
    run,
)


def test_two_sweeps_results_are_paired_and_the_link_shows_the_same():
    sweep = run(seed=61, level=[1, 2], words=[8, 32], pooling="bow", c=10)
    other = run(name="Two words", seed=61, level=2, words=2, pooling="bow")
    first = next(each for each in store.results_of(sweep) if (each.config["level"], each.config["words"]) == (1, 32))
    difference = compare(first, store.results_of(other)[0], "accuracy").difference
    app = choose(opened("results", sweep=sweep.id, view="pair"), "B's sweep", other.id)
    assert named(app.selectbox, "Result B").options == ["BoW"]
    choose(app, "Result A", first.id)
    assert "A has level 1, M=32, C=10, where B has level 2, M=2, C=auto." in text(app)
    for page in (app, opened("results", **address(app))):
        assert [each.value for each in page.metric] == [
            "A is better than B",
            points(difference.value),
            interval_text(difference),
        ]


def test_a_link_to_nothing_says_so():
    assert "import its bundle" in errors(opened("results", sweep="0" * 20))
