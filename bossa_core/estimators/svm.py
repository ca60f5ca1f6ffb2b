"""The kernel and the SVM as a scikit-learn classifier."""

import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from bossa_core.classify.classifier import NOT_CONVERGED, Problem, train
from bossa_core.classify.distances import distances
from bossa_core.classify.kernels import similarity
from bossa_core.classify.registry import KERNELS
from bossa_core.errors import InputError
from bossa_core.estimators.base import checked_config, seed_of
from bossa_core.evaluation import splits
from bossa_core.library_threads import single_threaded_libraries


class KernelSVM(ClassifierMixin, BaseEstimator):
    """One SVM per class against the rest, on signatures.

    Parameters
    ----------
    kernel : {"chi2", "intersection", "hellinger", "linear", "rbf"}, default="chi2"
        The first three are for histograms, and take no negative values.
    c : float or "auto", default="auto"
        The penalty. "auto" tries 0.1 to 1,000 on inner folds.
    metric : str, default="auto"
        The score that chooses `c`, such as "accuracy" or "map". "auto" is "balanced_accuracy" where one class has
        over 1.5 times the images of another, and otherwise "accuracy".
    class_weight : {"auto", "balanced", "none"}, dict or None, default="auto"
        "balanced" scales each image's penalty so that all classes weigh the same. "auto" does so where `metric`
        finds them unequal. As in scikit-learn, None is "none", and a dict gives classes their own weights.
    random_state : int, RandomState or None, default=0
        The seed of the inner folds.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    c_ : float
        The penalty that was used.
    metric_ : str
    class_weight_ : str or dict
        The metric and the class weight that were used.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from bossa_core import KernelSVM
    >>> X, y = load_digits(return_X_y=True)
    >>> KernelSVM("chi2").fit(X[:500], y[:500]).predict(X[500:505])
    array([8, 2, 2, 5, 7])
    """

    def __init__(
        self,
        kernel: str = "chi2",
        *,
        c: float | str = "auto",
        metric: str = "auto",
        class_weight: str | dict[Any, float] | None = "auto",
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.kernel = kernel
        self.c = c
        self.metric = metric
        self.class_weight = class_weight
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit the SVMs.

        Parameters
        ----------
        X : array-like of shape (n_images, signature_length)
        y : array-like of shape (n_images,)
        groups : array-like of shape (n_images,), optional
            Images of one group, such as a patient, stay on one side of each inner fold.

        Returns
        -------
        self
        """
        own = self.class_weight
        config = checked_config(self, **{"class_weight": "none"} if own is None or isinstance(own, dict) else {})
        self.kernel_ = config.channels[0].kernel
        signatures, y = validate_data(self, X, y, dtype=np.float32, order="C")
        check_classification_targets(y)
        self.signatures_ = self._checked(signatures)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("Classification needs two classes or more, and these labels have one class.")
        items = np.arange(len(y))
        numbers = items if groups is None else np.unique(groups, return_inverse=True)[1]
        inner = splits.inner_folds(labels, numbers, [seed_of(self.random_state), 1])
        objective = config.objective.settled(labels, items)
        self.metric_, self.class_weight_ = objective.metric, own if isinstance(own, dict) else objective.class_weight
        if isinstance(own, dict):
            weights = compute_class_weight(own, classes=self.classes_, y=y)
            if not (np.isfinite(weights) & (weights >= 0)).all():
                raise InputError(f"class_weight cannot be {own!r}: each weight is a number, 0 or more.")
            objective = replace(objective, class_weight=tuple(weights))
        with single_threaded_libraries():
            matrix = distances(signatures, len(y), self.kernel_.metric)
            problem = Problem(
                [matrix], labels, items, inner, len(self.classes_), self.kernel_.exponential, objective=objective
            )
            self.classifier_, _ = train(problem, config.c)
        if not self.classifier_.converged:
            warnings.warn(NOT_CONVERGED, ConvergenceWarning, stacklevel=2)
        self.c_, self.scale_ = self.classifier_.c, np.float32(problem.scales[0])
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """The decision values, of shape (n_images, n_classes). With two classes, only the second one's column."""
        scores = self._scores(X)
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        """The class with the highest decision value, of shape (n_images,)."""
        scores = self._scores(X)
        return self.classes_[scores.argmax(axis=1)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = self.kernel in [name for name, each in KERNELS.items() if not each.takes_signed]
        return tags

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        signatures = self._checked(validate_data(self, X, dtype=np.float32, order="C", reset=False))
        with single_threaded_libraries():
            matrix = distances(signatures, self.signatures_, self.kernel_.metric) * self.scale_
            return self.classifier_.scores(similarity(matrix, self.kernel_.exponential))

    def _checked(self, signatures: np.ndarray) -> np.ndarray:
        if not self.kernel_.takes_signed and signatures.min() < 0:
            raise InputError(
                f"Negative values in data: the {self.kernel_.label} kernel is only for histograms. Use linear or rbf."
            )
        return signatures
