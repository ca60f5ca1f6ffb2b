"""Which configurations a search tries within its time budget.

The list follows from the images' sizes, colour and number, and from estimates for a reference machine. No score and no
clock has a say in it, so it repeats, and each fold may choose among all of it. Channels are joined within each fold.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from bossa_core.datasets.dataset import Dataset, Image
from bossa_core.datasets.decode.pixels import read_pixels
from bossa_core.errors import InputError
from bossa_core.evaluation import splits
from bossa_core.experiments import portfolio
from bossa_core.experiments.config import Config
from bossa_core.experiments.estimates import fold_memory, reference_seconds
from bossa_core.experiments.folds import make_partition
from bossa_core.experiments.image_sizes import size_objection, suited, used_sizes
from bossa_core.experiments.spec import DEFAULT_BUDGET, MAX_BUDGET, SEARCH_PARAMETERS, WITH_VALIDATION, Spec
from bossa_core.results.partition import Partition
from bossa_core.threads import parallel_map

# Processor seconds of work to plan per second of budget: two cores, half used, which leaves room for a slower machine.
_WORK_PER_SECOND = 1.0
_START_SECONDS = 3  # For starting Python and loading the kernels.
_SCAN_SECONDS_PER_IMAGE, _SCAN_SECONDS_PER_PIXEL = 5e-4, 5e-9  # For listing the dataset and finding its copies.
_MEMORY_PER_SECOND, _MEMORY_RANGE = 5e6, (1e9, 4e9)
_AMPLE_VALIDATION = 1000  # Images. A smaller validation part chooses less well than inner folds do.
_FEWEST_ITEMS, _FEWEST_PER_CLASS = 250, 20  # No limit goes below these.
_COLOUR_SAMPLE = 16


class Search(NamedTuple):
    """What a budget buys."""

    spec: Spec  # With the protocol to use.
    configs: list[Config]  # In the order to run them.
    next_budget: float | None  # The least doubling of the budget that tries more. None if there is no more to try.


def plan_search(spec: Spec, dataset: Dataset) -> Search:
    """The search for a spec with a `budget`. A larger budget adds to its configurations, or else to their items."""
    budget = spec.budget or DEFAULT_BUDGET
    if spec.protocol is None and dataset.splits and 0 < dataset.splits[0].count("val") < _AMPLE_VALIDATION:
        spec = spec.model_copy(update={"protocol": WITH_VALIDATION})
    shared = _shared_settings(spec, len(dataset.classes))
    partition, images = make_partition(dataset, spec, shared.get("limit"))
    channels = portfolio.rounds(
        float(np.median(np.sqrt(used_sizes(partition).prod(axis=1)))),
        colourful=_is_colourful([images[index] for index in np.flatnonzero(partition.parts[0] == splits.TRAIN)]),
        asked=spec.grid.get("descriptor", ()),
    )
    rounds = list(_rounds(shared, channels, partition))
    pixels = sum(image.width * image.height for image in dataset.images)
    scanning = _SCAN_SECONDS_PER_IMAGE * len(dataset.images) + _SCAN_SECONDS_PER_PIXEL * pixels

    def within(budget: float) -> list[Config]:
        work = (budget - _START_SECONDS) * _WORK_PER_SECOND
        seconds = max(work - scanning, work / 5)  # A set that takes long to list still deserves a search.
        memory = float(np.clip(budget * _MEMORY_PER_SECOND, *_MEMORY_RANGE))
        return _affordable(rounds, partition, seconds, memory, may_limit="limit" not in shared)

    configs, doublings = within(budget), (budget * 2**n for n in range(1, int(np.log2(MAX_BUDGET / budget)) + 1))
    return Search(spec, configs, next((larger for larger in doublings if within(larger) != configs), None))


def _shared_settings(spec: Spec, n_classes: int) -> dict[str, Any]:
    """The settings that all of the search's configurations have. Raises InputError for one that it chooses itself."""
    if own := [*(name for name in spec.grid if name not in SEARCH_PARAMETERS), *["channels"] * bool(spec.channels)]:
        raise InputError(
            f"A search within a budget chooses {', '.join(own)} itself. It takes only {', '.join(SEARCH_PARAMETERS)}."
        )
    settings = {name: values for name, values in spec.grid.items() if name != "descriptor"}
    if several := [name for name, values in settings.items() if len(values) > 1]:
        raise InputError(f"A search within a budget takes one value for {', '.join(several)}.")
    shared = {name: values[0] for name, values in settings.items()} | {"weights": "greedy"}
    # AUC counts every pair of items, so it tells close candidates apart far more steadily than a count of errors.
    return shared | ({"metric": "auc"} if n_classes == 2 and shared.get("metric", "auto") == "auto" else {})


def _is_colourful(images: Sequence[Image]) -> bool:
    """Whether colour varies within a fair share of some evenly spread images, as it does not in a tinted scan."""

    def varies(image: Image) -> bool:
        pixels = read_pixels(image, colour=True, max_side=64).reshape(-1, 3).astype(float)
        return bool(np.diff(pixels, axis=1).std(axis=0).max() > 2)

    return bool(np.mean(parallel_map(varies, images[:: -(-len(images) // _COLOUR_SAMPLE)])) >= 0.25)


def _rounds(
    shared: dict[str, Any], channels: list[list[portfolio.ChannelSettings]], partition: Partition
) -> Iterator[list[Config]]:
    """Each round's configurations: its new channels alone, and then the greedy choice among all channels so far."""
    tried: list[Config] = []
    for own in channels:
        filled = dict.fromkeys(_filled(shared, each, partition) for each in own)
        if new := [config for config in filled if config and config not in tried]:
            tried += new
            yield new + [Config.of(shared, [config.channels[0].values() for config in tried])] * (len(tried) > 1)
    if not tried:
        raise InputError("These images are too small for any descriptor. They need 4 pixels or more on each side.")


def _filled(shared: dict[str, Any], channel: portfolio.ChannelSettings, partition: Partition) -> Config | None:
    """The configuration of one channel, with no more words than the images can fill. None if no descriptor fits."""
    config = Config.of(shared, [channel])
    [own] = config.channels
    if size_objection(own.extractor, partition):
        return None
    movable = replace(own, encoder=replace(own.encoder, has_default_words="words" in own.values()))
    return Config.of(shared, [suited(movable, partition, None).values()])


def _affordable(
    rounds: list[list[Config]], partition: Partition, seconds: float, memory: float, *, may_limit: bool
) -> list[Config]:
    """As many rounds as fit, and at least one. If two do not fit, they get as many items as they can afford."""

    def fits(configs: list[Config], part: Partition) -> bool:
        needed = reference_seconds((config, part) for config in configs)
        return needed <= seconds and fold_memory(configs[-1], part) <= memory

    prefixes = list(itertools.accumulate(rounds))
    n_items, limit, part = len(np.unique(partition.items)), None, partition
    trained = np.bincount(partition.labels[partition.parts[0] == splits.TRAIN])
    fewest = max(_FEWEST_ITEMS, _FEWEST_PER_CLASS * int(trained.sum()) / max(int(trained.min()), 1))
    limits = [n for power in range(40) if fewest <= (n := int(round(_FEWEST_ITEMS * 2 ** (power / 2), -1))) < n_items]
    while may_limit and limits and not fits(prefixes[:2][-1], part):
        limit = limits.pop()
        part = _thinned(partition, limit / n_items)
    configs = [prefixes[0], *itertools.takewhile(lambda configs: fits(configs, part), prefixes[1:])][-1]
    return [replace(config, limit=limit) for config in configs] if limit else configs


def _thinned(partition: Partition, share: float) -> Partition:
    """A stand-in for the partition under a limit, which serves for estimates and is far quicker to make."""
    kept = np.random.default_rng(0).permutation(len(partition.labels))[: round(share * len(partition.labels))]
    arrays: dict[str, Any] = {name: getattr(partition, name)[kept] for name in ("labels", "groups", "items", "sizes")}
    return replace(partition, parts=partition.parts[:, kept], **arrays)
