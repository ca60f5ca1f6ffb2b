"""Sentences on how a partition is grouped, and on what remains of the scores where its split leaks."""

from collections.abc import Sequence

from bossa_core.analysis.comparisons import on_largest_partition
from bossa_core.analysis.labels import method_label, method_of
from bossa_core.analysis.measures import in_a_sentence
from bossa_core.analysis.percentages import percent
from bossa_core.analysis.selection import Selection
from bossa_core.results import store
from bossa_core.results.assessment import Assessment
from bossa_core.results.leak_free import leak_free
from bossa_core.results.partition import Partition
from bossa_core.results.records import Result
from bossa_core.wording import counted


def grouping_sentence(partition: Partition) -> str:
    """The grouping rule, the number of groups, and how many of them lie on both sides of a fold."""
    rule = f"Grouped by {partition.grouping}" if partition.grouping else "The grouping rule was not recorded"
    groups = counted(len(set(partition.groups.tolist())), "group")
    return f"{rule}: {groups}, {len(partition.leaked_groups):,} on both sides."


def grouping(results: Sequence[Result]) -> str:
    """The `grouping_sentence` of the partition that conclusions are drawn from. Empty without results."""
    own = on_largest_partition(results)
    return grouping_sentence(store.load_partition(own[0].partition)) if own else ""


def leak_sentences(sides: Sequence[Selection], metric: str) -> str:
    """Sentences to append to these choices' scores if the split leaks: their clean scores, and the remedy."""
    partition = store.load_partition(sides[0].partition)
    if not partition.leaked_groups:
        return ""
    scores = {method_of(side.chosen[0].config): leak_free(Assessment(side.chosen)) or {} for side in sides}
    if clean := next(iter(scores.values()))["items"]:
        tested = len(set(partition.items[partition.test_rows[1]].tolist()))
        known = {method_label(method): own[metric] for method, own in scores.items() if own.get(metric) is not None}
        stated = " and ".join(f"{percent(score)} for {name}" for name, score in known.items())
        text = f"on the {clean:,} of {tested:,} test items that share no group with training, {in_a_sentence(metric)}"
        text += f" is {stated or 'not defined'}"
    else:
        text = "every test item shares a group with training, so there is no leak-free score"
    if partition.is_outside:
        return f" The two datasets overlap: {text}."
    protocol = partition.cross_validation
    remedy = (
        f", with the protocol {protocol}, keeps each group on one side" if protocol else " needs two groups a class"
    )
    return f" The split leaks: {text}. Cross-validation{remedy}."
