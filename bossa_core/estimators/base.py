"""What the estimators share. A parameter left at None takes the default that it has in the dashboard."""

from collections.abc import Iterable
from typing import Any

from sklearn.base import BaseEstimator

from bossa_core.errors import InputError
from bossa_core.experiments.settings import Config
from bossa_core.experiments.spec import make_spec
from bossa_core.library_threads import single_threaded_libraries
from bossa_core.threads import parallel_map


def checked_config(estimator: BaseEstimator) -> Config:
    given = {
        name: [value] for name, value in estimator.get_params().items() if value is not None and name != "random_state"
    }
    [config] = make_spec({"pooling": "bow"} | given).configs()
    if objection := config.objection():
        raise InputError(objection)
    return config


def on_all_cores(function: Any, items: Iterable[Any]) -> list[Any]:
    with single_threaded_libraries():
        return parallel_map(function, items)
