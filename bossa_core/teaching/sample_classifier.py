"""The walkthrough's classifier: BOSSA and a χ² SVM, trained on its small sample of images."""

from collections.abc import Sequence

import numpy as np

from bossa_core.channel import joined
from bossa_core.classify.classifier import USUAL_C, Problem, train
from bossa_core.classify.kernels import balanced_distances
from bossa_core.errors import InputError
from bossa_core.models.evidence.effects import Decision
from bossa_core.models.model import ModelChannel
from bossa_core.teaching.walkthrough import Described, Vocabulary


class SampleClassifier:
    """An SVM on the vocabulary's sample, without any image that equals `unseen`."""

    def __init__(self, vocabulary: Vocabulary, unseen: Described) -> None:
        kept = [at for at, image in enumerate(vocabulary.images) if not np.array_equal(image.pixels, unseen.pixels)]
        self.images = [vocabulary.images[at] for at in kept]
        names, self.labels = np.unique([vocabulary.labels[at] for at in kept], return_inverse=True)
        self.classes: list[str] = names.tolist()
        if len(self.classes) < 2:
            raise InputError("Without this image, the sample has only one class, so there is nothing to decide.")
        fitted = vocabulary.fitted
        blocks, kernel = fitted.pool(joined([vocabulary.codes[at] for at in kept])), fitted.channel.kernel
        matrix, weights = balanced_distances(blocks, len(kept), kernel)
        no_folds = np.full(len(kept), -1)
        problem = Problem([matrix], self.labels, np.arange(len(kept)), no_folds, len(names), kernel.exponential)
        self._classifier, trainer = train(problem, USUAL_C)
        self._channel = ModelChannel(fitted, blocks, trainer.factors[0] * weights, None)

    def decision(self, image: Described) -> Decision:
        exponential = self._channel.fitted.channel.kernel.exponential
        return Decision([self._channel], self._classifier, exponential, [image.features])

    def images_of(self, label: str) -> Sequence[Described]:
        return [self.images[at] for at in np.flatnonzero(self.labels == self.classes.index(label))]
