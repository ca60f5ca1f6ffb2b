"""The fourth stage: the distances between signatures, which a fold's classifier is trained on."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from bossa_core.channel import Channel
from bossa_core.classify.classifier import Problem
from bossa_core.classify.distances import distances
from bossa_core.classify.feature_map import LANDMARKS
from bossa_core.classify.kernels import balanced_distances, block_weights, weighted_sum
from bossa_core.datasets.dataset import Image
from bossa_core.evaluation.splits import drawing_order
from bossa_core.experiments.config import Config
from bossa_core.features.corruption import CLEAN
from bossa_core.features.extractor import Extractor
from bossa_core.pipeline.codebooks import CodebookStage, Use
from bossa_core.pipeline.costs import Ledger, total
from bossa_core.pipeline.descriptors import DescriptorStage
from bossa_core.pipeline.scratch_matrix import ScratchMatrix
from bossa_core.pipeline.signatures import SignatureStage
from bossa_core.pipeline.stage_cache import Output, StageCache
from bossa_core.progress import Progress
from bossa_core.results.partition import Fold, Partition
from bossa_core.storage.cache import LARGEST_VALUE
from bossa_core.storage.files import content_id

_STREAMED_CHUNKS = 32  # Of signatures, compared with the reference images at once.


class DistanceStage:
    """The distances of any channel in any fold of one partition. It holds the earlier stages."""

    def __init__(self, partition: Partition, images: Sequence[Image]) -> None:
        self.partition, self.images, self.cache = partition, images, StageCache()
        self._tested = np.unique(partition.test_rows[1])
        self._folds: dict[int | None, list[Fold]] = {None: partition.folds}
        self._stages: dict[tuple[Extractor, str], SignatureStage] = {}
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._orders: dict[Fold, np.ndarray] = {}
        # The last problem's matrices that are too large for the cache, by the key of the clean one and corruption.
        self._held: dict[tuple[str, str], Output] = {}

    def folds(self, config: Config) -> list[Fold]:
        """The partition's folds, with as many training items as the configuration may use."""
        if config.shots not in self._folds:
            self._folds[config.shots] = self.partition.folds_with(config.shots)
        return self._folds[config.shots]

    def signature_stage(self, extractor: Extractor, corruption: str = CLEAN) -> SignatureStage:
        """The stage for all the images or, with a corruption, for those that some fold tests."""
        if (extractor, corruption) not in self._stages:
            images = self.images if corruption == CLEAN else [self.images[index] for index in self._tested]
            descriptors = DescriptorStage(images, extractor, self.partition.max_side, self.cache, corruption)
            codebooks = CodebookStage(descriptors) if corruption == CLEAN else self.signature_stage(extractor).codebooks
            self._stages[extractor, corruption] = SignatureStage(descriptors, codebooks)
        return self._stages[extractor, corruption]

    def prepare(self, extractor: Extractor, configs: Iterable[Config], progress: Progress) -> None:
        """Do, once, the work on these descriptors that any of the configurations still needs."""
        self.release()
        wanted = dict.fromkeys(
            (channel, fold, config.solver, corruption)
            for config in configs
            for channel in config.channels
            if channel.extractor == extractor
            for fold in self.folds(config)
            for corruption in (CLEAN, config.corrupt)
        )
        uses: dict[str, dict[Use, None]] = {CLEAN: {}}
        for channel, fold, solver, corruption in wanted:
            if self._key(channel, fold, solver, corruption) not in self.cache:
                for each in (CLEAN, corruption):  # Corrupted images are compared with the clean training images.
                    uses.setdefault(each, {})[channel, fold] = None
        for corruption, own in uses.items():
            self.signature_stage(extractor, corruption).prepare(own, progress)
        self.signature_stage(extractor).descriptors.png_share()

    def release(self) -> None:
        """Drop the held matrices and descriptors."""
        self._held = {}
        for stage in self._stages.values():
            stage.descriptors.release()

    def rows(self, fold: Fold, solver: str) -> tuple[np.ndarray, int]:
        """The images in the order of a `Problem`'s rows, and how many of them are its columns."""
        order, n_reference = self._training_order(fold, solver)
        return np.concatenate([fold.train[order], fold.validation, fold.test]), n_reference

    def problem(self, config: Config, fold: Fold) -> tuple[Problem, list[Output]]:
        """What the classifier may see, and each channel's `distances`, block `weights` and cost."""
        keys = [self._key(channel, fold, config.solver) for channel in config.channels]
        self._held = {key: output for key, output in list(self._held.items()) if key[0] in keys}
        outputs = [
            self._distances(channel, fold, config.solver, key)
            for channel, key in zip(config.channels, keys, strict=True)
        ]
        labelled = self.rows(fold, config.solver)[0][: len(fold.train) + len(fold.validation)]
        problem = Problem(
            [output.arrays["distances"] for output in outputs],
            self.partition.labels[labelled],
            self.partition.items[labelled],
            fold.inner[self._training_order(fold, config.solver)[0]],
            len(self.partition.classes),
            config.exponential,
            mapped=config.solver == "map",
            objective=config.objective,
        )
        return problem, outputs

    def corrupted(self, config: Config, fold: Fold, clean: Sequence[Output]) -> list[Output]:
        """Each channel's `distances` from the corrupted test images. `clean` are the outputs of `problem`."""
        (rows, n_reference), found = self.rows(fold, config.solver), []
        for channel, weights in zip(config.channels, (each.arrays["weights"] for each in clean), strict=True):
            key = self._key(channel, fold, config.solver, config.corrupt)
            place = self._key(channel, fold, config.solver), config.corrupt
            if not (output := self._held.get(place) or self.cache.get(key, remember=False)):
                stage = self.signature_stage(channel.extractor, config.corrupt)
                reference = self.signature_stage(channel.extractor).signatures(channel, fold, rows[:n_reference])[0]
                output = _streamed(stage, channel, fold, self._tested.searchsorted(fold.test), reference, weights)
                if _is_large(len(fold.test), n_reference):
                    self._held[place] = output
                else:
                    self.cache.put(key, output, remember=False)
            found.append(output)
        return found

    def _training_order(self, fold: Fold, solver: str) -> tuple[np.ndarray, int]:
        """Positions in `fold.train` with the reference images first, and how many those are."""
        if solver == "exact" or len(fold.train) <= LANDMARKS:
            return np.arange(len(fold.train)), len(fold.train)
        if fold not in self._orders:
            order = drawing_order(self.partition.labels[fold.train], self.partition.groups[fold.train], [fold.seed, 3])
            # With each inner fold's rows together, the solver skips those that are held out.
            others = order[LANDMARKS:][np.argsort(fold.inner[order[LANDMARKS:]], kind="stable")]
            self._orders[fold] = np.concatenate([order[:LANDMARKS], others])
        return self._orders[fold], LANDMARKS

    def _key(self, channel: Channel, fold: Fold, solver: str, corruption: str = CLEAN) -> str:
        rows, n_reference = self.rows(fold, solver)
        signatures = self.signature_stage(channel.extractor).key(channel, fold)
        return content_id("distances", signatures, channel.kernel.metric, rows.tobytes().hex(), n_reference, corruption)

    def _distances(self, channel: Channel, fold: Fold, solver: str, key: str) -> Output:
        with self._locks[key]:  # Configurations that differ only in C wait for the first, and then share its matrix.
            if known := self._held.get((key, CLEAN)) or self.cache.get(key, remember=False):
                return known
            stage, (rows, n_reference) = self.signature_stage(channel.extractor), self.rows(fold, solver)
            if n_reference == len(fold.train):
                blocks, ledger = stage.signatures(channel, fold, rows)
                matrix, weights = ledger.run("kernel", balanced_distances, blocks, n_reference, channel.kernel)
                output = Output({"distances": matrix, "weights": weights}, ledger)
            else:
                blocks = stage.signatures(channel, fold, rows[:n_reference])[0]
                output = _streamed(stage, channel, fold, rows, blocks, block_weights(blocks, channel.kernel))
            output.ledger["length"] = sum(block.shape[1] for block in blocks)
            output.ledger["files"] = output.ledger["images"] * stage.descriptors.png_share()
            if _is_large(len(rows), n_reference):
                self._held[key, CLEAN] = output
            else:
                self.cache.put(key, output, remember=False)
            return output


def _is_large(n_rows: int, n_reference: int) -> bool:
    """Whether a matrix of distances is too large for the cache."""
    return 4 * n_rows * n_reference > LARGEST_VALUE - 1000


def _streamed(
    stage: SignatureStage,
    channel: Channel,
    fold: Fold,
    rows: np.ndarray,
    reference: list[np.ndarray],
    weights: np.ndarray,
) -> Output:
    """The distances from the images `rows` to the `reference` blocks, with few signatures in memory at once."""
    shape, ledgers = (len(rows), len(reference[0])), []
    matrix: Any = ScratchMatrix(shape) if _is_large(*shape) else np.empty(shape, np.float32)

    def compare(blocks: list[np.ndarray]) -> np.ndarray:
        pairs = zip(blocks, reference, strict=True)
        return weighted_sum([distances(*pair, channel.kernel.metric) for pair in pairs], weights)

    def take(places: np.ndarray, blocks: list[np.ndarray]) -> None:
        ledgers.append(ledger := Ledger())
        matrix[places] = ledger.run("kernel", compare, blocks)

    ledgers.append(stage.stream(channel, fold, rows, take, _STREAMED_CHUNKS))
    return Output({"distances": matrix, "weights": weights}, total(ledgers))
