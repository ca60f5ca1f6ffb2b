"""The methods section's paragraph on one dataset: its counts, folds, conditions and what was tuned on it."""

from collections.abc import Iterator, Sequence

import numpy as np

from bossa_core.analysis.conclusions import undermining
from bossa_core.analysis.leaks import grouping_sentence
from bossa_core.analysis.measures import in_a_sentence, metric_of
from bossa_core.analysis.selection import by_partition, grouped
from bossa_core.classify.classifier import C_GRID, USUAL_C
from bossa_core.evaluation import splits
from bossa_core.experiments.spec import WITH_VALIDATION
from bossa_core.export.kit.phrases import alternatives, span, values_of
from bossa_core.export.kit.references import cite_data
from bossa_core.export.latex import escape
from bossa_core.features.corruption import CLEAN, KINDS, kind_and_amount
from bossa_core.results import store
from bossa_core.results.partition import Partition
from bossa_core.results.records import Result, Sweep
from bossa_core.wording import counted, listed

_MOST_NAMED = 6
_CORRUPTIONS = {
    "noise": r"Gaussian noise ($\sigma$ = {} grey levels of 255)",
    "blur": r"Gaussian blur ($\sigma$ = {} pixels)",
    "jpeg": "JPEG compression (quality {})",
}


def data_sentences(sweep: Sweep, results: Sequence[Result]) -> Iterator[str]:
    """LaTeX sentences on a sweep of one dataset, and on each set of its images that has results, largest first."""
    sets = [(store.partition_of(sweep, key), own) for key, own in by_partition(results).items()]
    for number, (partition, own) in enumerate(sorted(sets, key=lambda pair: -len(pair[0].labels))):
        citation = cite_data(sweep.dataset, partition.credit)
        source = "Separately, we used" if number else f"From {escape(sweep.dataset)}{citation} we used"
        yield f"{source} {_counts(partition, [each.config.get('limit') for each in own])}."
        if partition.shrunk:
            yield f"Of the images, {partition.shrunk:,} were shrunk to a longest side of {partition.max_side:,} px."
        yield from _protocol(partition, sweep.spec.get("protocol") == WITH_VALIDATION)
        yield escape(grouping_sentence(partition))
        yield from _tuning(partition, own)
        yield from (rf"\textbf{{Caution:}} {escape(fact)}" for fact in undermining(own))
    yield from _conditions([result.config for result in results])
    if missing := len({entry.result for entry in sweep.entries}) - len(results):
        total = counted(missing + len(results), "configuration")
        yield f"Of {total}, {missing:,} failed or did not finish."


def _counts(partition: Partition, limits: Sequence[int | None]) -> str:
    used = (partition.parts != splits.UNUSED).any(axis=0)
    labels = partition.labels[used][np.unique(partition.items[used], return_index=True)[1]]
    sizes, classes = np.bincount(labels, minlength=len(partition.classes)).tolist(), partition.classes
    if len(classes) <= _MOST_NAMED:
        each = "; ".join(f"{escape(name)}: {size:,}" for name, size in zip(classes, sizes, strict=True))
    else:
        each = f"{span(sizes)} per class"
    items = f"videos, as {used.sum():,} key frames," if partition.is_video else "images"
    is_drawn = all(limit == len(np.unique(partition.items)) for limit in limits)
    return "a stratified draw of " * is_drawn + f"{len(labels):,} {items} in {len(classes):,} classes ({each})"


def _protocol(partition: Partition, trains_on_validation: bool) -> Iterator[str]:
    kind, _, value = partition.protocol.partition(":")
    runs, given = len(partition.parts), len(partition.parts) // partition.repeats
    if kind == "cv":
        how, anew = f"stratified {value}-fold cross-validation that divides no group", "folds"
    elif kind == "holdout":
        how = rf"a stratified holdout that divides no group and aims to train on {100 * float(value):g}\%"
        anew = "splits"
    elif partition.is_outside:
        how, anew = "to train on the first dataset and to test on the second", "seeds"
    else:
        how, anew = "the given split" if given == 1 else f"the {given:,} given splits", "seeds"
        how += ", with any validation part added to training" * trains_on_validation
    repeated = f", run {partition.repeats:,} times with new {anew}" * (partition.repeats > 1)
    yield f"The protocol was {how}{repeated} (seed {partition.seed})."
    parts = {"training": splits.TRAIN, "validation": splits.VALIDATION, "test": splits.TEST}
    counts = {
        name: [len(np.unique(partition.items[fold == part])) for fold in partition.parts]
        for name, part in parts.items()
    }
    sizes = listed(f"{span(own)} {name}" for name, own in counts.items() if any(own))
    sizes += " videos" if partition.is_video else " images"
    yield (
        f"Each of the {runs:,} folds had {sizes}, and scores are means over the folds."
        if runs > 1
        else (f"It had {sizes}.")
    )


def _tuning(partition: Partition, results: Sequence[Result]) -> Iterator[str]:
    """Sentences on the validation data, on C and on the classes' weights."""
    configs = [result.config for result in results]
    validated = [fold.validation_accuracy is not None for result in results for fold in result.folds]
    has_part = [
        bool(len(fold.validation)) and not config.get("shots") for config in configs for fold in partition.folds
    ]
    inner = "up to three inner folds of the training part"
    data = "the validation part" if all(has_part) else f"the validation part or, without one, {inner}"
    if any(validated):
        yield f"The validation data were {data if any(has_part) else inner}."
    if fixed := [value for value in values_of("c", configs) if value != "auto"]:
        yield f"The SVM's penalty $C$ was fixed at {alternatives('c', fixed)}."
    tuned = [fold.validation_accuracy is not None for r in results if r.config["c"] == "auto" for fold in r.folds]
    subject = "In further configurations, $C$" if fixed else "The SVM's penalty $C$"
    if any(tuned):
        metric = results[0].config["metric"]
        by = escape(in_a_sentence(metric) if metric == metric_of(results) else metric)
        yield f"{subject} was chosen in each fold from {listed(f'{c:g}' for c in C_GRID)} by validation {by}."
    if not all(tuned):
        yield f"Where there was nothing to validate on, $C$ was {USUAL_C:g}."
    weights = {"balanced": "weighted in inverse proportion to their training images", "none": "not weighted"}
    used = [weights[value] for value in values_of("class_weight", configs) if value in weights]
    yield f"Classes were {listed(used, 'or')}{', by configuration' * (len(used) > 1)}."


def _conditions(configs: Sequence[dict]) -> Iterator[str]:
    if shots := values_of("shots", configs):
        also = ", as well as the whole of it" * any(not config.get("shots") for config in configs)
        yield (
            f"Few-shot runs trained on nested draws of {alternatives('shots', shots)} per class from each training "
            f"part{also}, and kept the test items."
        )
    amounts = grouped(map(kind_and_amount, {*values_of("corrupt", configs)} - {CLEAN}), lambda pair: pair[0])
    if amounts:
        ways = (
            _CORRUPTIONS[kind].format(alternatives("amount", sorted(amount for _, amount in amounts[kind])))
            for kind in KINDS
            if kind in amounts
        )
        also = "also " * any(config.get("corrupt") in (None, CLEAN) for config in configs)
        yield f"Classifiers trained on clean images were {also}tested on images with {listed(ways, 'or')}."
