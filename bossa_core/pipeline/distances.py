"""Everything between a study's images and the distances that its folds are trained on."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from bossa_core.classify.classifier import Problem
from bossa_core.classify.kernels import balanced_distances
from bossa_core.datasets.dataset import Image, Progress
from bossa_core.evaluation.splits import drawing_order
from bossa_core.experiments.folds import Fold, Study
from bossa_core.experiments.settings import LANDMARKS, Channel, Config
from bossa_core.pipeline.descriptors import Describer, Recipe
from bossa_core.pipeline.signatures import Coding, Encoder
from bossa_core.pipeline.stage_cache import Output, Outputs
from bossa_core.storage.files import content_id
from bossa_core.threads import timed


class Workbench:
    def __init__(self, study: Study, images: Sequence[Image]) -> None:
        self.study, self.images, self.outputs = study, images, Outputs()
        self._encoders: dict[Recipe, Encoder] = {}
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    def encoder(self, recipe: Recipe) -> Encoder:
        if recipe not in self._encoders:
            self._encoders[recipe] = Encoder(Describer(self.images, recipe, self.study.max_side, self.outputs))
        return self._encoders[recipe]

    def prepare(self, recipe: Recipe, configs: Iterable[Config], progress: Progress) -> None:
        """Do, once, the work on these descriptors that any of the configurations still needs."""
        encoder = self.encoder(recipe)
        uses = {(channel, config.solver): None for config in configs for channel in config.all_channels()}
        needed = []
        for channel, solver in uses:
            for fold in self.study.folds if Recipe.of(channel) == recipe else []:
                coding = encoder.coding(channel, fold)
                if self._key(coding, solver) not in self.outputs:
                    needed.append(coding)
        encoder.prepare(needed, progress)
        encoder.describer.png_share()

    def training_order(self, fold: Fold, solver: str) -> tuple[np.ndarray, int]:
        """Positions in `fold.train` with the reference images first, and how many those are."""
        if solver == "exact" or len(fold.train) <= LANDMARKS:
            return np.arange(len(fold.train)), len(fold.train)
        return drawing_order(self.study.labels[fold.train], self.study.groups[fold.train], [fold.seed, 3]), LANDMARKS

    def rows(self, fold: Fold, solver: str) -> tuple[np.ndarray, int]:
        """The images in the order of a `Problem`'s rows, and how many of them are its columns."""
        order, n_reference = self.training_order(fold, solver)
        return np.concatenate([fold.train[order], fold.validation, fold.test]), n_reference

    def problem(self, config: Config, fold: Fold) -> tuple[Problem, list[Output]]:
        """What the classifier may see, and each channel's `distances`, block `weights` and cost."""
        outputs = [self._distances(channel, fold, config.solver) for channel in config.all_channels()]
        labelled = self.rows(fold, config.solver)[0][: len(fold.train) + len(fold.validation)]
        problem = Problem(
            [output.arrays["distances"] for output in outputs],
            self.study.labels[labelled],
            fold.inner[self.training_order(fold, config.solver)[0]],
            len(self.study.classes),
            config.exponential,
            mapped=config.solver == "map",
        )
        return problem, outputs

    def _key(self, coding: Coding, solver: str) -> str:
        rows, n_reference = self.rows(coding.fold, solver)
        signatures = self.encoder(Recipe.of(coding.channel)).key(coding)
        return content_id("distances", signatures, coding.channel.kernel, rows.tobytes().hex(), n_reference)

    def _distances(self, channel: Channel, fold: Fold, solver: str) -> Output:
        encoder = self.encoder(Recipe.of(channel))
        coding = encoder.coding(channel, fold)
        key = self._key(coding, solver)
        with self._locks[key]:  # Configurations that differ only in C wait for the first, and then share its matrix.
            if cached := self.outputs.get(key, remember=False):
                return cached
            rows, n_reference = self.rows(fold, solver)
            blocks, cost = encoder.signatures(coding, rows)
            (matrix, weights), seconds = timed(balanced_distances, blocks, n_reference, channel.kernel)
            files = cost["images"] * encoder.describer.png_share()
            cost |= {"kernel": seconds, "length": sum(block.shape[1] for block in blocks), "files": files}
            self.outputs.put(key, output := Output({"distances": matrix, "weights": weights}, cost), remember=False)
            return output
