"""What the results say, in plain sentences. They are plain text: escape them wherever they are shown."""

from collections.abc import Sequence

from bossa_core.analysis.comparisons import fair_match, on_largest_partition, rival_methods, rivals, score_interval
from bossa_core.analysis.conditions import condition_in_words
from bossa_core.analysis.contrasts import descriptor_contrasts
from bossa_core.analysis.labels import labels_by_id, method_label, method_of
from bossa_core.analysis.leaks import leak_sentences
from bossa_core.analysis.majority import majority
from bossa_core.analysis.measures import in_a_sentence, machine_names, metric_of
from bossa_core.analysis.percentages import percent, points, rounded_percent
from bossa_core.analysis.resistance import resistances
from bossa_core.analysis.selection import Selection, by_method, by_partition, choose
from bossa_core.evaluation.statistics import FEWEST_GROUPS, Difference
from bossa_core.results import store
from bossa_core.results.records import Result

SCOPE = (
    "The 95% interval is paired. It covers the luck of the test items, by a bootstrap over their groups, "
    "and the luck of training: the split and the vocabulary's seed."
)
_FEW_GROUPS = 60
_MOST_NAMED = 3


def conclusion(results: Sequence[Result], metric: str | None = None) -> str:
    """Which pooling is ahead and by how much, with remarks if it fails to beat the baseline or the split leaks.

    Without a `metric`, the results' own is used. No test score has a say in what is compared.
    """
    if not (own := on_largest_partition(results)):
        return "No configuration has finished yet."
    words = condition_in_words(own[0], results)
    return f"With {words}: " * bool(words) + _leader(own, metric or metric_of(own))


def _leader(own: Sequence[Result], metric: str) -> str:
    methods = by_method(own)
    if len(methods) == 1:
        sentences = [_alone(own, metric)]
    else:
        sentences = [
            _between(methods[one], methods[other], metric) for one, other in rivals(methods, "pooling", metric)
        ]
    lead = f"Of {len(methods)} poolings, these two lead in validation: " * (len(methods) > 2)
    return lead + " ".join([*sentences, *_descriptors(own, metric, in_conclusion=True)])


def _descriptors(results: Sequence[Result], metric: str, *, in_conclusion: bool) -> list[str]:
    """Sentences that compare descriptors. The conclusion has the user's own, and all if there is one pooling."""
    sentences = []
    for names, match, has_own in descriptor_contrasts(results, metric):
        if in_conclusion == (has_own or len(by_method(results)) == 1):
            how = "with settings chosen on validation data" * (match.first.candidates + match.second.candidates > 2)
            sentences.append(state_difference(match.difference, *names, metric, how))
    return sentences


def findings(results: Sequence[Result], metric: str | None = None) -> list[str]:
    """The conclusion, and then BoW against BOSSA where other poolings took their place in it, and the descriptors.

    With noise on the test images, they end on whether a deeper wavelet level buys resistance to it.
    """
    methods, metric = by_method(on_largest_partition(results)), metric or metric_of(results)
    left = rival_methods(methods, metric)[len(rivals(methods, "pooling", metric)) :]
    further = [_between(methods[one], methods[other], metric) for one, other in left]
    further += _descriptors(on_largest_partition(results), metric, in_conclusion=False)
    return [
        conclusion(results, metric),
        *further,
        *(each.sentence() for each in resistances(results, metric, ["noise"])),
    ]


def _remarks(sides: Sequence[Selection], metric: str) -> str:
    """The sentences to append to the quoted scores of one or two sides."""
    return _against_majority(sides, metric) + leak_sentences(sides, metric)


def _against_majority(sides: Sequence[Selection], metric: str) -> str:
    """A sentence to append on those of one or two quoted sides that do not clearly beat the baseline, if any."""
    if not (baseline := majority(sides[0].chosen[0], metric)):
        return ""
    rival = f"always answering {baseline.answer}, which scores {percent(baseline.score)}"
    failing = [side for side in sides if not baseline.is_beaten_by(side.mean(metric))]
    if clearly := "clearly " * (not failing):
        intervals = [score_interval(side, metric) for side in sides]
        failing = [
            side for side, interval in zip(sides, intervals, strict=True) if interval and interval[0] <= baseline.score
        ]
    if len(failing) == 2:
        return f" Neither {clearly}beats {rival}."
    return "".join(
        f" {method_label(method_of(side.chosen[0].config))} does not {clearly}beat {rival}." for side in failing
    )


def _below_majority(results: Sequence[Result], metric: str) -> list[str]:
    """A sentence on the configurations that do not beat the baseline. None if the conclusion quotes them all."""
    baseline, labels = majority(results[0], metric), labels_by_id(results)
    if not baseline or len(results) == len(by_method(results)) <= 2:
        return []
    failing = [labels[each.id] for each in results if not baseline.is_beaten_by(each.mean(metric) or 0)]
    more = f"; and {len(failing) - _MOST_NAMED:,} more" * (len(failing) > _MOST_NAMED)
    named = "; ".join(failing[:_MOST_NAMED]) + more
    score = f"{percent(baseline.score)} {in_a_sentence(metric)}"
    return [f"No better than always answering {baseline.answer} ({score}): {named}."] if failing else []


def _alone(results: Sequence[Result], metric: str) -> str:
    """The conclusion where all results have one pooling."""
    name, measure = method_label(method_of(results[0].config)), in_a_sentence(metric)
    scores = [result.mean(metric) or 0 for result in results]
    if len(results) == 1:
        return f"{name} reaches {percent(scores[0])} {measure}." + _remarks([Selection.of(results[0])], metric)
    if not (selection := choose(results, metric)):
        return f"{name} reaches {percent(min(scores))} to {percent(max(scores))} {measure}, depending on its settings."
    labels = labels_by_id(results)
    settled = f" ({selection.describe(labels)})" if len({each.id for each in selection.chosen}) == 1 else ""
    return (
        f"{name} reaches {percent(selection.mean(metric))} {measure} with the best of "
        f"{selection.candidates:,} settings on validation data{settled}.{_remarks([selection], metric)}"
    )


def _between(first: Sequence[Result], second: Sequence[Result], metric: str) -> str:
    """The sentence that compares two poolings' results."""
    names = [method_label(method_of(side[0].config)) for side in (first, second)]
    if not (match := fair_match(first, second, metric)):
        return f"{' and '.join(sorted(names))} have no finished settings in common, so they cannot be compared fairly."
    how = ""
    if match.first.candidates > 1 or match.second.candidates > 1:
        how = "with settings chosen on validation data"
    elif len(first) + len(second) > 2:
        how = "at the first settings that both share"
    remark = _remarks([match.first, match.second], metric)
    return state_difference(match.difference, names[0], names[1], metric, how) + remark


def state_difference(difference: Difference, first: str, second: str, metric: str, how: str = "") -> str:
    """A paired difference and its verdict as a sentence, in which the leader comes first."""
    sign = -1 if difference.value < 0 else 1
    ahead, behind = (first, second)[::sign]
    high, low = (difference.first, difference.second)[::sign]
    measure, how = in_a_sentence(metric), f" {how}" if how else ""
    if difference.interval:
        start, end = sorted(sign * bound for bound in difference.interval)
        interval = f"95% interval {points(start)} to {points(end)}"
        doubt = "but that is within the noise, so we cannot tell which is better"
    else:
        interval = f"an interval needs {FEWEST_GROUPS} test groups, and there are {difference.groups}"
        doubt = "but we cannot tell which is better"
    if not rounded_percent(high - low):
        return f"{' and '.join(sorted([first, second]))} are level at {percent(high)} {measure}{how} ({interval})."
    ending = doubt if difference.verdict == "cannot tell" else "which is more than chance would explain"
    return (
        f"{ahead} is ahead of {behind} by {percent(high - low, '')} points of {measure}{how} "
        f"({percent(high)} against {percent(low)}; {interval}), {ending}."
    )


def undermining(results: Sequence[Result]) -> list[str]:
    """The facts about the data that make these scores misleading. Show them wherever the conclusion is shown."""
    partitions = [store.load_partition(result.partition) for result in on_largest_partition(results)[:1]]
    return [f"{caution.fact}." for partition in partitions for caution in partition.cautions if caution.undermines]


def cautions(results: Sequence[Result], metric: str | None = None) -> list[str]:
    """Sentences on what else limits these scores, such as few groups or shrunk images. None of them names a file."""
    if not (own := on_largest_partition(results)):
        return []
    partition, notes = store.load_partition(own[0].partition), _below_majority(own, metric or metric_of(own))
    if len(own) > len(by_method(own)):
        notes.append(
            f"The best test score of {len(own):,} configurations is optimistic, because part of its lead is luck. "
            "Report the score of a choice made on validation data instead."
        )
    if len(partition.parts) == 1:
        notes.append("This is one training run on one split, so the scores have no spread. Repeats would show it.")
    if len(by_partition(results)) > 1:
        notes.append("Each limit is tested on its own images. The conclusion is drawn from the largest set.")
    if (machines := len(machine_names(results))) > 1:
        notes.append(f"Times were measured on {machines} different machines, and compare only within each.")
    if (groups := len(set(partition.groups[partition.test_rows[1]].tolist()))) < _FEW_GROUPS:
        kind = "groups" if partition.leaked_groups or partition.leaks else "independent groups"
        notes.append(f"The test items form only {groups} {kind}, so small differences cannot be detected.")
    if empty := max(result.empty_images for result in results):
        notes.append(f"Up to {empty:,} of the images gave no descriptors, and were classified from a zero signature.")
    if partition.shrunk:
        notes.append(
            f"{partition.shrunk:,} of the images were first shrunk to {partition.max_side:,} px on their longest side."
        )
    if not all(fold.converged for result in results for fold in result.folds):
        notes.append("In some folds the SVM's solver stopped at its limit of steps. A smaller C converges.")
    if any(result.config.get("solver") == "map" for result in results):
        notes.append("The map solver approximates the kernel, and gives no retrieval scores.")
    if partition.is_video:
        notes.append("Accuracy is over videos, whose key frames vote. MAP is over key frames.")
    return notes
