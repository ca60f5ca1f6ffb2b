"""A trained model, which classifies a new image and finds the training images nearest to it."""

import functools
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bossa_core.channel import FittedChannel
from bossa_core.classify.calibration import Calibration, calibrate
from bossa_core.classify.classifier import Classifier
from bossa_core.classify.distances import distances
from bossa_core.classify.kernels import similarity, weighted_sum
from bossa_core.datasets.dataset import GreyScale, Image
from bossa_core.datasets.decode.images import decode_picture
from bossa_core.datasets.decode.pixels import decode, read_content, read_pixels
from bossa_core.errors import InputError, check_type
from bossa_core.evaluation.predictions import Predictions, decide
from bossa_core.experiments.config import Config
from bossa_core.features.local import LocalFeatures
from bossa_core.models.evidence import words
from bossa_core.models.evidence.effects import Decision
from bossa_core.models.evidence.maps import Evidence, evidence_of
from bossa_core.progress import Progress
from bossa_core.storage.files import content_id
from bossa_core.threads import parallel_map

_BATCH = 128


@dataclass(frozen=True, eq=False)
class ModelChannel:
    """One channel of a model, with what it needs to measure a new image's distances."""

    fitted: FittedChannel
    blocks: list[np.ndarray]  # The training images' signatures.
    weights: np.ndarray  # Each block's factor in the model's distance.
    network: str | None  # Names the pretrained weights, if the descriptor has any.


@dataclass(frozen=True)
class Neighbour:
    """A training image that is near the query."""

    path: str  # Or "image 12", if the model does not know its training files' names.
    label: str
    distance: float
    frame: int | None


@dataclass(frozen=True)
class Answer:
    """A model's class for one image or video, and the training images nearest to it."""

    label: str
    scores: dict[str, float]  # One-vs-all SVM decision values, not probabilities. A video's are means over its frames.
    matches: list[Neighbour]
    seconds: float
    blank: bool  # The image gave no descriptors, so the answer says nothing about it.
    probabilities: dict[str, float] | None  # Calibrated on inner folds. None if the model has no validation scores.


@dataclass(frozen=True, eq=False)
class Model:
    """A trained classifier, with the vocabularies and training signatures that it needs for new images.

    `train` and `load_model` make one.

    Attributes
    ----------
    classes : list of str
        The names of the classes.
    dataset, trained_on : str
        The dataset's name, and which part of it was used, in words.
    validation_score : float or None
        The score in `config.metric` over inner folds of the training images.
    validation_accuracy : float or None
        Over inner folds of the training images.
    labels : ndarray of shape (n_training_images,)
        Each training image's position in `classes`.
    names : list of str
        Each training image's file name. Empty if the names are neither in the model's file nor on this machine.

    Examples
    --------
    >>> from bossa_core import train
    >>> train("tiles", limit=120, level=1, words=8).trained_on
    'the whole dataset'
    """

    dataset: str
    trained_on: str
    config: Config
    max_side: int
    scales: tuple[GreyScale, ...] | None  # Those of its training images, for queries too. None in format 1.
    classifier: Classifier
    validation_accuracy: float | None
    validation_score: float | None
    classes: list[str]
    names_id: str  # What the machine that trained it keeps `names` under. They cannot be worked out from it.
    digests: np.ndarray  # The `salted_digests` of its training files, sorted. Format 1 has none.
    fingerprints: list[bytes]  # For finding near copies. They show the pictures, so only the training machine has them.
    validation: Predictions  # On the inner folds, for probabilities and thresholds. Format 1 has no rows.
    # Per training image:
    names: list[str]
    frames: list[int | None]
    labels: np.ndarray
    channels: list[ModelChannel]

    def ask(self, content: bytes, name: str = "The image", *, top: int = 10) -> Answer:
        """Classify one image, and find the training images nearest to it.

        Parameters
        ----------
        content : bytes
            An image file's content.
        name : str, optional
            What an error calls the image.
        top : int, default=10
            How many neighbours to return.

        Returns
        -------
        Answer
            Its `label` is the class. `scores` holds a decision value for each class, `probabilities` a calibrated
            probability, `matches` the `top` nearest training images, and `blank` whether the image gave no descriptors.

        Examples
        --------
        >>> import io
        >>> from PIL import Image
        >>> from bossa_core import train
        >>> model = train("tiles", limit=120, level=1, words=8)
        >>> Image.radial_gradient("L").save(file := io.BytesIO(), "PNG")
        >>> answer = model.ask(file.getvalue(), top=3)
        >>> answer.label in model.classes, len(answer.matches)
        (True, 3)
        """
        check_type("content", content, bytes | bytearray, "an image file's bytes, as from Path.read_bytes()")
        start = time.perf_counter()
        pixels = {colour: self.pixels(content, name, colour=colour) for colour in self._colours}
        return self._answer(*self._distances([self._signature(pixels)]), top, time.perf_counter() - start)

    def ask_files(self, images: Sequence[Image], *, top: int = 10) -> dict[str, Answer]:
        """Answers by file name, for the images of `load_files`. A video's key frames vote."""

        files: dict[str, list[Image]] = {}
        for image in images:
            files.setdefault(image.name, []).append(image)
        names, answers = list(files), {}
        for at in range(0, len(names), _BATCH):
            start, batch = time.perf_counter(), names[at : at + _BATCH]
            matrix, blank = self._distances_of_files([image for name in batch for image in files[name]])
            each = (time.perf_counter() - start) / len(batch)
            ends = np.cumsum([len(files[name]) for name in batch])[:-1]
            for name, rows, blanks in zip(batch, np.split(matrix, ends), np.split(blank, ends), strict=True):
                answers[name] = self._answer(rows, blanks, top, each)
        return answers

    def explain(self, content: bytes, name: str = "The image", *, label: str | None = None) -> Evidence:
        """Map which places of one image spoke for and against a class.

        Parameters
        ----------
        content : bytes
            An image file's content.
        name : str, optional
            What an error calls the image.
        label : str, optional
            The class. By default the predicted one.

        Returns
        -------
        Evidence
            Its `values`, of the image's own height and width, are positive where a place raised the decision value
            `score` of the class `label`, and negative where it lowered it.

        Raises
        ------
        InputError
            If there is no map, because the image is blank or one vector stands for all of it.

        Examples
        --------
        >>> import io
        >>> from PIL import Image
        >>> from bossa_core import train
        >>> model = train("tiles", limit=120, level=1, words=8)
        >>> Image.radial_gradient("L").resize((200, 150)).save(file := io.BytesIO(), "PNG")
        >>> evidence = model.explain(file.getvalue())
        >>> evidence.values.shape, evidence.label == model.ask(file.getvalue()).label
        ((150, 200), True)
        """
        check_type("content", content, bytes | bytearray, "an image file's bytes, as from Path.read_bytes()")
        decision = self.decision(lambda colour: self.pixels(content, name, colour=colour))
        return evidence_of(decision, self.classes, label, decode_picture(content, colour=False, max_side=1).size)

    def words_for(self, label: str, images: Sequence[Image], *, top: int = 6) -> list[words.Word]:
        """The visual words that weigh most for a class, with patches from a few of its images among `images`."""
        if not (own := [image for image in images if image.label == label]) or label not in self.classes:
            raise InputError(f"There is no image of the class {label!r} to take patches from.")

        def examined(image: Image) -> tuple[np.ndarray, Decision]:
            read = functools.cache(functools.partial(self.pixels, read_content(image), image.name))
            return read(colour=True), self.decision(lambda colour: read(colour=colour))

        chosen = np.unique(np.linspace(0, len(own) - 1, words.IMAGES).astype(int))
        return words.heaviest_words([examined(own[at]) for at in chosen], self.classes.index(label), top)

    def pixels(self, content: bytes, name: str, *, colour: bool) -> np.ndarray:
        """An image as this model reads it."""
        return decode(content, name, colour=colour, max_side=self.max_side, scales=self.scales)

    def decision(self, read: Callable[[bool], np.ndarray]) -> Decision:
        """The decision on one image, which `read` gives in colour or in grey."""
        features = self._features({colour: read(colour) for colour in self._colours})
        return Decision(self.channels, self.classifier, self.config.exponential, features)

    def decision_values(self, images: Sequence[Image], progress: Progress) -> tuple[np.ndarray, np.ndarray]:
        """The images' decision values, of shape (images, classes), and a mask of those that gave no descriptors."""
        scores, blank = [], []
        for at in range(0, len(images), _BATCH):
            progress("Classifying", at, len(images))
            rows, own = self._distances_of_files(images[at : at + _BATCH])
            scores.append(self._scores(rows))
            blank.append(own)
        return np.concatenate(scores), np.concatenate(blank)

    def _distances_of_files(self, images: Sequence[Image]) -> tuple[np.ndarray, np.ndarray]:
        def signature(image: Image) -> tuple[list[np.ndarray], bool]:
            image = replace(image, scales=self.scales)
            return self._signature({c: read_pixels(image, colour=c, max_side=self.max_side) for c in self._colours})

        return self._distances(parallel_map(signature, images))

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        kernel = similarity(rows[:, : len(self.classifier.coefficients)].copy(), self.config.exponential)
        return self.classifier.scores(kernel)

    @functools.cached_property
    def _calibration(self) -> Calibration | None:
        return calibrate(self.validation)

    @functools.cached_property
    def _colours(self) -> set[bool]:
        """Whether its channels take RGB, grey or both. It loads their pretrained weights."""
        if [channel.extractor.load_weights() for channel in self.config.channels] != [c.network for c in self.channels]:
            raise InputError("This model was trained with other DINOv2 weights. Point BOSSA_DINOV2 at those.")
        return {channel.extractor.method.colour for channel in self.config.channels}

    def _features(self, pixels: dict[bool, np.ndarray]) -> list[LocalFeatures]:
        extractors = (trained.fitted.channel.extractor for trained in self.channels)
        return [each.describe(each.reduce(pixels[each.method.colour])) for each in extractors]

    def _signature(self, pixels: dict[bool, np.ndarray]) -> tuple[list[np.ndarray], bool]:
        """Every channel's blocks, and whether the image was blank."""
        features = self._features(pixels)
        encoded = (trained.fitted.encode(own) for trained, own in zip(self.channels, features, strict=True))
        return [block for blocks in encoded for block in blocks], not any(len(own.values) for own in features)

    def _distances(self, signatures: list[tuple[list[np.ndarray], bool]]) -> tuple[np.ndarray, np.ndarray]:
        queries = map(np.concatenate, zip(*(blocks for blocks, _ in signatures), strict=True))
        matrices = [
            distances(next(queries), block, trained.fitted.channel.kernel.metric)
            for trained in self.channels
            for block in trained.blocks
        ]
        weights = np.concatenate([trained.weights for trained in self.channels])
        return weighted_sum(matrices, weights), np.array([blank for _, blank in signatures])

    def _answer(self, rows: np.ndarray, blank: np.ndarray, top: int, seconds: float) -> Answer:
        start = time.perf_counter()
        scores, closest = self._scores(rows), rows.min(axis=0)
        mean = scores.mean(axis=0)
        probabilities = self._calibration and self._calibration.probabilities(mean[None])[0].tolist()
        return Answer(
            self.classes[decide(scores, np.zeros(len(scores), int))[1][0]],
            dict(zip(self.classes, mean.tolist(), strict=True)),
            [self._match(index, float(closest[index])) for index in np.argsort(closest, kind="stable")[:top]],
            seconds + time.perf_counter() - start,
            bool(blank.all()),
            dict(zip(self.classes, probabilities, strict=True)) if probabilities else None,
        )

    def _match(self, index: int, distance: float) -> Neighbour:
        name = self.names[index] if self.names else f"image {index + 1}"
        return Neighbour(name, self.classes[self.labels[index]], distance, self.frames[index])


def salted_digests(images: Sequence[Image], salt: str) -> np.ndarray:
    """A number for each image's file. It tells whether a file at hand is that one, and nothing else about it."""
    return np.array([int(content_id(salt, image.file_digest)[:16], 16) for image in images], np.uint64)


def no_predictions(n_classes: int) -> Predictions:
    """The `validation` of a model that has none."""
    return Predictions(np.empty((0, n_classes), np.float32), np.empty(0, int), np.empty(0, int))
