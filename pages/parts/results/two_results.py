"""Any two results on the same folds, with their paired difference and a verdict."""

import streamlit as st

from bossa_core.analysis.comparisons import compare, on_largest_partition
from bossa_core.analysis.conclusions import SCOPE
from bossa_core.analysis.labels import describe, flatten, labels_by_id, varying
from bossa_core.analysis.measures import COSTS, in_a_sentence
from bossa_core.analysis.percentages import points
from bossa_core.analysis.selection import by_method, leading
from bossa_core.analysis.text_tables import interval_text
from bossa_core.plots.figures import scores_figure
from bossa_core.results import store
from bossa_core.results.records import Result
from pages.parts.results.shown_results import ShownResults
from pages.parts.widgets.address import choose_in_address, choose_result
from pages.parts.widgets.charts import show
from pages.parts.widgets.tables import small_table
from pages.parts.widgets.text import plain

_VERDICTS = {"better": "A is better than B", "worse": "A is worse than B", "cannot tell": "Cannot tell"}


def pair(shown: ShownResults) -> None:
    """Draw two chosen results' paired difference, its verdict, their scores and their costs."""
    first, second = _choose_two(shown)
    if not second:
        st.info("That sweep has no other finished result on the same folds. Choose another, or add a value.")
        return
    difference = compare(first, second, shown.metric).difference
    verdict, value, interval = st.columns(3)
    verdict.metric("Verdict", _VERDICTS[difference.verdict], help="Cannot tell means that the interval includes zero.")
    value.metric(
        f"A − B, in points of {in_a_sentence(shown.metric)}", points(difference.value), help="Mean over folds."
    )
    interval.metric("95% interval", interval_text(difference), help=f"Over {difference.groups:,} groups of test items.")
    chart, costs = st.columns([3, 2], gap="large")
    with chart:
        show(scores_figure([first, second], shown.metric, {first.id: "A", second.id: "B"}), "pair")
        if second not in shown.results:
            st.caption(plain(_what_differs(first, second)))
    with costs:
        comparable = [cost for cost in COSTS.values() if first.machine == second.machine or not cost.is_time]
        small_table([{"Cost": cost.name, "A": cost.text(first), "B": cost.text(second)} for cost in comparable])
        if first.machine != second.machine:
            st.caption("Their times were measured on different machines, so they are not compared.")
    st.caption(plain(f"{SCOPE} A pair that was picked for its test scores will look further apart than it is."))


def _what_differs(first: Result, second: Result) -> str:
    """A sentence on how two results' settings differ. Their labels cannot tell if they are of two sweeps."""
    flats = flatten(first.config), flatten(second.config)
    if not (names := varying(flats)):
        return "A and B have the same settings."
    return f"A has {describe(flats[0], names)}, where B has {describe(flats[1], names)}."


def _choose_two(shown: ShownResults) -> tuple[Result, Result | None]:
    left, middle, right = st.columns([3, 2, 3])
    leaders = [leading(own, shown.metric, 1)[0] for own in by_method(on_largest_partition(shown.results)).values()]
    with left:
        first = _choose("Result A", "a", shown.results, labels_by_id(shown.results), leaders[-1])
    with middle:
        titles = {
            identifier: title
            for identifier, title in shown.titles.items()
            if any(entry.partition == first.partition for entry in store.load_sweep(identifier).entries)
        }
        explanation = "Only sweeps with the same images and folds can be paired."
        other = choose_in_address(st.selectbox, "B's sweep", "with", titles, default=shown.sweep.id, help=explanation)
    results = shown.results
    if other != shown.sweep.id:
        results = store.results_of(store.load_sweep(other).with_partition(first.partition))
    if not (rivals := [result for result in results if result.partition == first.partition and result.id != first.id]):
        return first, None
    with right:
        return first, _choose("Result B", "b", rivals, labels_by_id(results), leaders[0])


def _choose(label: str, name: str, results: list[Result], labels: dict[str, str], usual: Result) -> Result:
    default = usual.id if any(result.id == usual.id for result in results) else None
    return choose_result(label, name, results, labels, default=default, pin=True, help="Type to search.")
