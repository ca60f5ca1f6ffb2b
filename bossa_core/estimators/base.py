"""What the estimators share."""

from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import check_random_state

from bossa_core.errors import InputError
from bossa_core.experiments.config import Config
from bossa_core.experiments.spec import make_spec
from bossa_core.library_threads import single_threaded_libraries
from bossa_core.threads import parallel_map


class MethodTransformer(TransformerMixin, BaseEstimator):
    """A transformer that also takes, as keywords, the parameters that its methods declare. None is the default."""

    _learns = False

    def _declared(self) -> Iterable[str]:
        return ()

    def _keep(self, settings: dict[str, Any]) -> None:
        if unknown := settings.keys() - set(self._declared()):
            raise TypeError(f"{type(self).__name__} has no parameter {unknown.pop()!r}.")
        for name in self._declared():
            setattr(self, name, settings.get(name))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return super().get_params(deep) | {name: getattr(self, name, None) for name in self._declared()}

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        given = (f"{name}={value!r}" for name, value in self.get_params().items() if value is not None)
        return f"{type(self).__name__}({', '.join(given)})"

    def fit(self, X: Iterable[Any], y: Any = None) -> Self:
        """Check the settings. There is nothing to learn."""
        checked_config(self)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = self._learns
        tags.input_tags.two_d_array = False  # X is a list with an entry per image.
        return tags


def checked_config(estimator: BaseEstimator, **instead: Any) -> Config:
    """The configuration that the estimator's parameters describe. Raises InputError if they cannot work."""
    given = {name: [value] for name, value in (estimator.get_params() | instead).items() if value is not None}
    given.pop("random_state", None)
    [config] = make_spec({"pooling": "bow"} | given).configs()
    if objection := config.channels[0].objection():
        raise InputError(objection)
    return config


def seed_of(random_state: int | np.random.RandomState | None) -> int:
    """An integer is the runner's `seed` as it is. None and a RandomState give a new one each time."""
    generator = check_random_state(random_state)
    return int(random_state if isinstance(random_state, int | np.integer) else generator.randint(2**31))


def per_image(X: Iterable[Any]) -> list[Any]:
    """`X` as a list. Raises InputError if it is a single thing."""
    if isinstance(X, str | bytes) or not np.iterable(X):
        raise InputError(f"X is a list with an entry per image, and not a {type(X).__name__}.")
    return list(X)


def on_all_cores(function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    with single_threaded_libraries():
        return parallel_map(function, per_image(items))
