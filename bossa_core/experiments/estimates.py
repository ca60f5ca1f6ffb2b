"""What a run will need in time, disk and memory, worked out before it starts."""

import contextlib
import itertools
import json
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from bossa_core.channel import Channel
from bossa_core.classify.feature_map import LANDMARKS
from bossa_core.encoding.vocabulary.kmeans import learn_words
from bossa_core.errors import InputError
from bossa_core.evaluation import splits
from bossa_core.experiments.config import Config
from bossa_core.features.corruption import CLEAN, kind_and_amount
from bossa_core.results.partition import Partition
from bossa_core.storage import cache
from bossa_core.storage.files import write_atomically
from bossa_core.storage.places import data_folder
from bossa_core.threads import thread_count

_BASE_MEMORY = 0.7e9  # The libraries, and the bounded buffers of the earlier stages.
_TELLING_SECONDS = 10  # Of processor time. A shorter run is mostly overhead, and says little about the pace.
# Processor seconds per unit of work on the reference machine, a Zen 5. `pace` adapts them to this one.
_READ, _REDUCE = 2e-9, 1.5e-9  # Per pixel and colour.
_INTEGER_PRODUCT, _FLOAT_PRODUCT = 2.2e-12, 2e-11  # Per multiplication.
_POOL = 6e-9  # Per descriptor.
_HISTOGRAM_TERM = 3e-11  # Per pair of images and bin.
_FIT = 3e-9  # Per pair of training images and class.


@dataclass(frozen=True)
class Estimate:
    seconds: float
    cache_bytes: float
    result_bytes: float


def estimate(work: Iterable[tuple[Config, Partition]]) -> Estimate:
    """The time and disk for running these configurations together from an empty cache. Shared stages count once."""
    stages: dict[object, tuple[float, float]] = {}
    result_bytes = 0.0
    for config, partition in work:
        stages |= _stages(config, partition)
        result_bytes += partition.parts.size * (4 * len(partition.classes) + 8) + 3000
    seconds, cache_bytes = (sum(part) for part in zip((0.0, 0.0), *stages.values(), strict=True))
    return Estimate(seconds * pace() / thread_count(), min(cache_bytes, cache.size_limit()), result_bytes)


def reference_seconds(work: Iterable[tuple[Config, Partition]]) -> float:
    """The processor seconds of `estimate` on the reference machine, which are the same wherever they are asked for."""
    return sum({key: cost[0] for each in work for key, cost in _stages(*each).items()}.values())


def pace() -> float:
    """How long runs have taken on this machine, against the reference machine."""
    with contextlib.suppress(OSError, ValueError):
        if 0.01 <= (stored := float((data_folder() / "pace.json").read_text())) <= 100:
            return stored
    return 1.0


def learn_pace(reference: float, taken: float, *, warm: bool) -> None:
    """Move `pace` towards that of a run which took `taken` processor seconds for `reference` seconds of work.

    A `warm` run found some of its work in the cache, so it can show only that the pace is too low.
    """
    expected = reference * pace()
    if expected and max(taken, expected) > _TELLING_SECONDS and (taken > expected or not warm):
        learned = np.clip(pace() * np.clip(taken / expected, 0.1, 10) ** 0.8, 0.01, 100)
        with contextlib.suppress(InputError):
            write_atomically(data_folder() / "pace.json", json.dumps(float(learned)).encode())


def fold_memory(config: Config, partition: Partition) -> float:
    """Bytes for one fold: its widest signatures with their sparse copy, and its distance and kernel matrices."""
    n, n_train, n_reference = _counts(config, partition)
    channels = config.channels
    signatures = max(channel.signature_length() * (5 if channel.encoder.method.signed else 10) for channel in channels)
    if n_reference == n_train:
        return n * signatures + 4 * n * n_reference * (len(channels) + (1.3 if len(channels) == 1 else 2.3))
    # The map solver streams the signatures, and keeps large matrices of distances on disk.
    n_tested, distances = int((partition.parts[0] == splits.TEST).sum()), 4 * n * n_reference
    held = len(channels) * distances * (distances <= cache.LARGEST_VALUE)
    streamed = min(n, 2 * n_reference) * signatures
    training = 4 * n_reference * (n - n_tested) + 32 * n * len(partition.classes) + 32 * n_reference**2
    return held + max(streamed, training, 4 * n_reference * n_tested * (len(channels) + 2))


def folds_at_once(configs: Iterable[Config], partition: Partition) -> int:
    """Small folds run side by side. Large ones run in turn, each using every thread."""
    return max(1, int(0.8e9 // max(fold_memory(config, partition) for config in configs)))


def memory_objection(config: Config, partition: Partition, usable: float) -> str | None:
    """Why this will not fit in the `usable` bytes of memory, with a setting that would."""
    needed = fold_memory(config, partition)
    room = max(usable - _BASE_MEMORY, usable / 4)
    if needed <= room:
        return None
    n_items = len(np.unique(partition.items))
    remedy = f"Use a limit of {int(n_items * room / needed)} items, or a shorter signature"
    if fold_memory(replace(config, solver="map"), partition) <= room:
        remedy = "Use the map solver (--solver map)"
    return (
        f"This needs about {(needed + usable - room) / 1e9:.1f} GB of memory, and {usable / 1e9:.1f} GB can be used. "
        f"{remedy}."
    )


def _counts(config: Config, partition: Partition) -> tuple[int, int, int]:
    """How many images there are, how many of them train, and how many of those are the kernel's columns."""
    n_train, is_mapped = config.training_count(partition), config.solver_on(partition) == "map"
    return len(partition.labels), n_train, min(n_train, LANDMARKS) if is_mapped else n_train


def _stages(config: Config, partition: Partition) -> dict[object, tuple[float, float]]:
    """Seconds and cached bytes for each stage, under a key that is equal wherever the stage is shared."""
    n, n_train, n_reference = _counts(config, partition)
    folds, fits = len(partition.parts), len(partition.classes) * (3 if config.c == "auto" else 1)
    fits *= 1 + (len(config.channels) - 1) * {"learned": 8, "greedy": 2}.get(config.weights or "", 1)
    stages: dict[object, tuple[float, float]] = {
        (partition.id, config.uncorrupted): (folds * (_FIT * fits * n_train * n_reference + 0.01), 0)
    }
    # A corruption sends the tested share of the images through the stages once more.
    passes = {CLEAN: 1.0}
    passes.setdefault(config.corrupt, float((partition.parts == splits.TEST).any(axis=0).mean()))
    for channel, (corruption, share) in itertools.product(config.channels, passes.items()):
        own: dict[object, tuple[float, float]] = {}
        extractor, encoder = channel.extractor, channel.encoder
        descriptor, pooling, values = extractor.method, encoder.method, encoder.values()
        read, pixels, count = _amounts(channel, partition)
        reading = read * (3 if descriptor.colour else 1) * (_READ + _REDUCE * bool(extractor.level))
        kind, amount = kind_and_amount(corruption)
        reading *= 1 if corruption == CLEAN else 4 + amount * (kind == "blur")
        describing = (
            n * 0.1 * descriptor.source.reads_pixels
            if descriptor.source
            else 2 * pixels / 1e6 * descriptor.seconds_per_megapixel
        )
        own[extractor] = reading + describing + 4e-4 * n, 0
        words, sample, length = values.get("words", 0), values.get("sample", 0), channel.signature_length()
        neighbours, training = encoder.neighbours or 1, count * n_train / n
        exact = values.get("neighbours") != "all" and pooling.learn is learn_words and not descriptor.source
        search = words * descriptor.length * (_INTEGER_PRODUCT if exact else _FLOAT_PRODUCT)
        sampled = sample * training if sample < 1 else min(sample * words, training)
        cached = count * (6 * neighbours + 1) if encoder.neighbours else 4 * n * length
        coded = n_train, extractor, words, sample, encoder.neighbours or encoder
        own[coded] = folds * ((count + 20 * sampled) * search + 5e-5 * n), folds * cached
        term = _HISTOGRAM_TERM if channel.kernel.metric in {"chi2", "l1"} else _FLOAT_PRODUCT
        filled = length if pooling.signed else min(length, count / n * neighbours * 4**encoder.pyramid)
        pooling_seconds = count * _POOL * neighbours**2 * (encoder.pyramid + 1)
        comparing = (n - n_reference / 2) * n_reference * (filled * term + 1e-8)
        own[channel, n_reference] = folds * (pooling_seconds + comparing), folds * 4 * n * n_reference
        stages |= {(partition.id, corruption, key): (share * time, share * size) for key, (time, size) in own.items()}
    return stages


def _amounts(channel: Channel, partition: Partition) -> tuple[float, float, float]:
    """Pixels read, pixels described and descriptors found, over all the images."""
    values = channel.extractor.values()
    areas = partition.sizes.prod(axis=1) * np.minimum(partition.max_side / partition.sizes.max(axis=1), 1) ** 2
    pixels = float(areas.sum()) / 4 ** values["level"] * (2 - 0.5 ** (values.get("scales", 1) - 1))
    points = pixels / values["step"] ** 2 if "step" in values else 256.0 * len(areas)
    return float(partition.sizes.prod(axis=1).sum()), pixels, points * channel.extractor.method.per_point
