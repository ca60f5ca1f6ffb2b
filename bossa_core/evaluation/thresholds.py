"""The operating point of a classifier of two classes: which class is positive, and where the threshold lies."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from bossa_core.errors import InputError
from bossa_core.evaluation.predictions import Predictions

NO_THRESHOLD = (
    "A threshold is chosen on validation data, and a fold has none of both classes. Add more images or groups."
)


class OperatingPoint(NamedTuple):
    """What a sweep asks for. By default the rarer class is positive, and the threshold is the SVM's own."""

    positive: str | None = None
    at_specificity: float | None = None
    at_sensitivity: float | None = None

    @classmethod
    def of(cls, spec: Mapping[str, Any]) -> Self:
        return cls(*map(spec.get, cls._fields))

    @property
    def moves_threshold(self) -> bool:
        return bool(self.at_specificity or self.at_sensitivity)

    def threshold(self, validation: Predictions) -> float | None:
        """The margin that meets the target on these items with the fewest errors of the other kind, if one is set.

        It lies halfway between two items' margins. Raises InputError unless they have both classes.
        """
        if not (target := self.at_specificity or self.at_sensitivity):
            return None
        if len(np.unique(validation.labels)) < 2:
            raise InputError(NO_THRESHOLD)
        # Mirrored for sensitivity, so that the class which must be kept lies below the threshold either way.
        sign = 1 if self.at_specificity else -1
        margins = sign * validation.margins
        kept = np.sort(margins[(validation.truth == validation.positive) == (sign < 0)])
        last = kept[max(math.ceil(round(target * len(kept), 9)), 1) - 1]
        return sign * float(last + margins[margins > last].min(initial=last + 1)) / 2


USUAL_POINT = OperatingPoint()
