"""The kernel and the SVM as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from bossa_core.classify import classifier, kernels
from bossa_core.classify.distances import distances
from bossa_core.classify.registry import KERNELS
from bossa_core.errors import InputError
from bossa_core.estimators.base import checked_config
from bossa_core.evaluation import splits
from bossa_core.library_threads import single_threaded_libraries


class KernelSVM(ClassifierMixin, BaseEstimator):
    """The one-vs-all SVM on signatures. With `c="auto"`, C is chosen on inner folds that keep `groups` whole."""

    def __init__(self, kernel: str = "chi2", *, c: float | str = "auto", random_state: int = 0) -> None:
        self.kernel = kernel
        self.c = c
        self.random_state = random_state

    def fit(self, signatures: Any, y: Any, groups: Any = None) -> Self:
        config = checked_config(self)
        self.kernel_ = KERNELS[config.kernel or ""]
        signatures, y = validate_data(self, signatures, y, dtype=np.float32, order="C")
        check_classification_targets(y)
        self.signatures_ = self._checked(signatures)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("Classification needs two classes or more, and these labels have one class.")
        numbers = np.arange(len(y)) if groups is None else np.unique(groups, return_inverse=True)[1]
        inner = splits.inner_folds(labels, numbers, [self.random_state, 1])
        with single_threaded_libraries():
            matrix = distances(signatures, len(y), self.kernel_.metric)
            problem = classifier.Problem([matrix], labels, inner, len(self.classes_), self.kernel_.exponential)
            self.classifier_, _ = classifier.train(problem, config.c, validate=config.c == "auto")
        self.c_, self.scale_ = self.classifier_.c, np.float32(problem.scales[0])
        return self

    def decision_function(self, signatures: Any) -> np.ndarray:
        """Shape (n_images, n_classes); with two classes, the second one's column."""
        scores = self._scores(signatures)
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def predict(self, signatures: Any) -> np.ndarray:
        scores = self._scores(signatures)
        return self.classes_[scores.argmax(axis=1)]

    def _scores(self, signatures: Any) -> np.ndarray:
        check_is_fitted(self)
        signatures = self._checked(validate_data(self, signatures, dtype=np.float32, order="C", reset=False))
        with single_threaded_libraries():
            matrix = distances(signatures, self.signatures_, self.kernel_.metric) * self.scale_
            return self.classifier_.scores(kernels.similarity(matrix, self.kernel_.exponential))

    def _checked(self, signatures: np.ndarray) -> np.ndarray:
        if not self.kernel_.takes_signed and signatures.min() < 0:
            raise InputError(
                f"The {self.kernel_.label} kernel is for histograms, and these have negative values. Use linear or rbf."
            )
        return signatures
