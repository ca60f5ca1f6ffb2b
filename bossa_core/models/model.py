"""A trained model, which classifies a new image and finds the training images nearest to it."""

import functools
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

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
from bossa_core.evaluation.predictions import Predictions, rarer_class
from bossa_core.evaluation.thresholds import USUAL_POINT, OperatingPoint
from bossa_core.experiments.config import Config
from bossa_core.features.local import LocalFeatures
from bossa_core.models import doubts
from bossa_core.models.appearance import READ_SIDE, KnownLooks, appearance
from bossa_core.models.evidence import words
from bossa_core.models.evidence.effects import Decision
from bossa_core.models.evidence.maps import Evidence, evidence_of
from bossa_core.progress import Progress
from bossa_core.storage.files import content_id
from bossa_core.threads import parallel_map

_BATCH = 128
NO_PROBABILITIES = "This model gives no probabilities, since it holds no validation scores to calibrate them on."
NO_LOOKS = "This model is from an earlier release, and misses many images unlike its own. Train it again."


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
    reason: str | None  # Why it is unsure, if it is.

    @property
    def probability(self) -> float | None:
        """The probability of its class."""
        return self.probabilities[self.label] if self.probabilities else None

    @property
    def unsure(self) -> bool:
        """Whether the image is blank or far from all training images, or its class has a low probability."""
        return self.reason is not None


class _Query(NamedTuple):
    """What a model has measured of a new image, or of a video's key frames. Each has a row per image."""

    distances: np.ndarray
    blank: np.ndarray
    far: np.ndarray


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
    point: OperatingPoint = USUAL_POINT  # Of two classes, where its threshold lies.
    looks: KnownLooks | None = None  # Format 1 has none.

    @functools.cached_property
    def calibration(self) -> Calibration | None:
        """What turns its decision values into probabilities."""
        return calibrate(self.validation)

    @property
    def caveats(self) -> list[str]:
        """Sentences on what its answers lack."""
        return [NO_PROBABILITIES] * (self.calibration is None) + [NO_LOOKS] * (self.looks is None)

    def validation_at(self, point: OperatingPoint) -> Predictions:
        """Its validation scores, with the point's positive class and threshold. Raises InputError if it has no such."""
        if point != USUAL_POINT and len(self.classes) != 2:
            raise InputError(
                f"A positive class or a threshold needs two classes, and the model has {len(self.classes)}."
            )
        if point.positive is None:
            known = self.validation.truth if len(self.validation.labels) else self.labels
            positive = rarer_class(known) if len(self.classes) == 2 else 1
        elif point.positive in self.classes:
            positive = self.classes.index(point.positive)
        else:
            raise InputError(f"The model has no class {point.positive!r}. Choose {' or '.join(self.classes)}.")
        validation = replace(self.validation, positive=positive)
        return replace(validation, threshold=point.threshold(validation))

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
            Its `label` is the class. `scores` holds a decision value for each class, `matches` the `top` nearest
            training images, and `blank` whether the image gave no descriptors. `probabilities` are calibrated, and
            `unsure` says whether to doubt the class, for the `reason` that it gives.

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
        rows, blank = self._distances([self._signature(pixels)])
        small = functools.partial(decode, content, name, colour=True, max_side=READ_SIDE, scales=self.scales)
        far = self._far(rows, lambda: appearance(small())[None])
        return self._answer(_Query(rows, blank, far), top, time.perf_counter() - start)

    def ask_files(self, images: Sequence[Image], *, top: int = 10) -> dict[str, Answer]:
        """Answers by file name, for the images of `load_files`. A video's key frames vote."""
        files: dict[str, list[Image]] = {}
        for image in images:
            files.setdefault(image.name, []).append(image)
        names, answers = list(files), {}
        for at in range(0, len(names), _BATCH):
            start, batch = time.perf_counter(), names[at : at + _BATCH]
            own = [image for name in batch for image in files[name]]
            rows, blank = self._distances_of_files(own)
            measured = rows, blank, self._far(rows, functools.partial(self.appearances, own))
            each = (time.perf_counter() - start) / len(batch)
            ends = np.cumsum([len(files[name]) for name in batch])[:-1]
            for name, *parts in zip(batch, *(np.split(array, ends) for array in measured), strict=True):
                answers[name] = self._answer(_Query(*parts), top, each)
        return answers

    def appearances(self, images: Sequence[Image]) -> np.ndarray:
        """A row per image, as `looks` takes them."""

        def one(image: Image) -> np.ndarray:
            return appearance(read_pixels(replace(image, scales=self.scales), colour=True, max_side=READ_SIDE))

        return np.stack(parallel_map(one, images))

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
        label = self._label(self._item(decision.scores[None])) if label is None else label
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
    def _colours(self) -> set[bool]:
        """Whether its channels take RGB, grey or both. It loads their pretrained weights."""
        if [channel.extractor.load_weights() for channel in self.config.channels] != [c.network for c in self.channels]:
            raise InputError("This model was trained with other weights than its network now has.")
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
        queries = list(map(np.concatenate, zip(*(blocks for blocks, _ in signatures), strict=True)))
        return self._distances_from(queries), np.array([blank for _, blank in signatures])

    def _distances_from(self, queries: Sequence[np.ndarray], columns: np.ndarray | slice = slice(None)) -> np.ndarray:
        """From signatures, given block by block, to the training images at `columns`."""
        blocks = [(block, each.fitted.channel.kernel.metric) for each in self.channels for block in each.blocks]
        matrices = [
            distances(own, block[columns], metric) for own, (block, metric) in zip(queries, blocks, strict=True)
        ]
        return weighted_sum(matrices, np.concatenate([trained.weights for trained in self.channels]))

    def _far(self, rows: np.ndarray, appearances: Callable[[], np.ndarray]) -> np.ndarray:
        """For each image, whether it is far from all training images: in appearance, or else in its signature."""
        return self.looks.exceeded(appearances()) if self.looks else self._isolation.exceeded(rows)

    @functools.cached_property
    def _isolation(self) -> doubts.Isolation:
        columns = doubts.references(self.labels)
        square = self._distances_from([block[columns] for each in self.channels for block in each.blocks], columns)
        return doubts.Isolation.fit(columns, square, [self._match(index, 0).path for index in columns])

    @functools.cached_property
    def _operating(self) -> Predictions:
        return self.validation_at(self.point)

    def _item(self, scores: np.ndarray) -> Predictions:
        """The decision values of one image, or of one video's key frames, at the model's threshold."""
        same = np.zeros(len(scores), int)
        return replace(self._operating, scores=scores, labels=same, items=same)

    def _label(self, item: Predictions) -> str:
        return self.classes[item.decisions[1][0]]

    def _answer(self, query: _Query, top: int, seconds: float) -> Answer:
        start = time.perf_counter()
        scores, closest = self._scores(query.distances), query.distances.min(axis=0)
        item = self._item(scores)
        label, probabilities = self._label(item), None
        if self.calibration:
            shares = self.calibration.probabilities(item.item_scores)[0]
            probabilities = dict(zip(self.classes, shares.tolist(), strict=True))
        reasons = {
            doubts.BLANK: query.blank.all(),
            doubts.FAR: query.far.mean() > 0.5,
            doubts.IMPROBABLE: probabilities and probabilities[label] < doubts.LEAST_PROBABILITY,
        }
        return Answer(
            label,
            dict(zip(self.classes, scores.mean(axis=0).tolist(), strict=True)),
            [self._match(index, float(closest[index])) for index in np.argsort(closest, kind="stable")[:top]],
            seconds + time.perf_counter() - start,
            bool(query.blank.all()),
            probabilities,
            next((reason for reason, holds in reasons.items() if holds), None),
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
