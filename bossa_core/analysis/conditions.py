"""The conditions of an experiment: its images and folds, its shots, and the corruption of its test images.

A condition is no setting of a method. Settings are chosen and methods compared only within one.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from bossa_core.features.corruption import CLEAN, KINDS, kind_and_amount, severity
from bossa_core.results.records import Result
from bossa_core.wording import counted


class Condition(NamedTuple):
    """What a result was trained and tested on."""

    partition: str
    shots: int | None
    corrupt: str


def condition_of(result: Result) -> Condition:
    return Condition(result.partition, result.config.get("shots"), result.config.get("corrupt") or CLEAN)


def is_plain(config: Mapping[str, Any]) -> bool:
    """Whether a stored configuration trains on all of its training items, and tests on clean images."""
    return not config.get("shots") and config.get("corrupt") in (None, CLEAN)


def closeness_to_plain(result: Result) -> tuple[float, ...]:
    """A key that is largest for the most items, then the most shots, and then the mildest corruption."""
    _, shots, corrupt = condition_of(result)
    kind = [CLEAN, *KINDS].index(kind_and_amount(corrupt)[0])
    return result.config.get("limit") or math.inf, shots or math.inf, -kind, -severity(corrupt)


def condition_in_words(result: Result, among: Sequence[Result]) -> str:
    """The result's shots and corruption, such as "5 shots and clean test images". Empty if all are plain."""
    _, shots, corrupt = condition_of(result)
    conditions, parts = {condition_of(each) for each in among}, []
    if any(each.shots for each in conditions):
        parts.append(counted(shots, "shot") if shots else "all training items")
    if any(each.corrupt != CLEAN for each in conditions):
        parts.append("clean test images" if corrupt == CLEAN else f"{corrupt} on the test images")
    return " and ".join(parts)
