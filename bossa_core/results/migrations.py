"""Upgrade stored records from earlier formats as they are read. The files themselves are left as they are."""

import secrets
from collections.abc import Callable
from typing import Any

from bossa_core.errors import InputError
from bossa_core.results.old_warnings import as_cautions
from bossa_core.results.records import FORMAT

Fields = dict[str, Any]
_PLAIN_OBJECTIVE = {"metric": "accuracy", "class_weight": "none"}


def _sweep_with_work(fields: Fields) -> Fields:
    """In format 1, a sweep's id was that of its work, and its spec held a saved dataset's choices as they then were."""
    spec, dataset = fields["spec"], fields["spec"]["dataset"]
    if str(dataset["source"]).startswith("saved-"):
        spec = spec | {"dataset": dataset | {"saved_choices": False}}
    return fields | {"work": fields["id"], "engine": 1, "spec": {"test": None} | spec}


def _partition_with_cautions(fields: Fields) -> Fields:
    """In format 1, a partition had `warnings`, which were plain sentences."""
    cautions = list(as_cautions(fields["warnings"], fields["protocol"]))
    return {name: value for name, value in fields.items() if name != "warnings"} | {
        "leaks": [caution for caution in cautions if caution.undermines],
        "notes": [caution for caution in cautions if not caution.undermines],
    }


def _model_with_origin(fields: Fields) -> Fields:
    """In format 1, a model was trained on every image, always held their names, and scaled each deep image alone."""
    return fields | {"trained_on": "the whole dataset", "names_id": secrets.token_hex(10), "scales": None}


def _with_objective(fields: Fields) -> Fields:
    """In format 1, accuracy chose C and no class was weighed. `fields` are a result's, an entry's or a model's."""
    return fields | {"config": {**fields["config"], **_PLAIN_OBJECTIVE}}


def _sweep_with_objective(fields: Fields) -> Fields:
    """The objective is written into the spec too, so that a copy of the sweep means what the sweep did."""
    grid = {**fields["spec"]["grid"], **{name: [value] for name, value in _PLAIN_OBJECTIVE.items()}}
    return fields | {"spec": fields["spec"] | {"grid": grid}, "entries": list(map(_with_objective, fields["entries"]))}


def _model_with_objective(fields: Fields) -> Fields:
    return _with_objective(fields) | {"validation_score": fields["validation_accuracy"]}


def _with_exact_search(fields: Fields) -> Fields:
    """In format 1, every word was searched. `fields` are a result's, an entry's or a model's."""

    def exact(channel: Fields) -> Fields:
        return {**channel, "search": "exact" if channel["sample"] else None}

    config = fields["config"]
    return fields | {"config": exact(config) | {"channels": list(map(exact, config["channels"]))}}


def _sweep_with_exact_search(fields: Fields) -> Fields:
    entries = list(map(_with_exact_search, fields["entries"]))
    channels = (each for entry in entries for each in (entry["config"], *entry["config"]["channels"]))
    search = {"search": ["exact"]} if any(each["search"] for each in channels) else {}
    return fields | {"spec": fields["spec"] | {"grid": fields["spec"]["grid"] | search}, "entries": entries}


def _sweep_with_measures(fields: Fields) -> Fields:
    """In format 1, a sweep named no positive class, threshold or subgroups."""
    return fields | {"spec": dict.fromkeys(("positive", "at_specificity", "at_sensitivity", "by")) | fields["spec"]}


# By kind of record and by format, the steps to the next format. A record without any has not changed.
_STEPS: dict[tuple[str, int], list[Callable[[Fields], Fields]]] = {
    ("model", 1): [_model_with_origin, _model_with_objective, _with_exact_search],
    ("partition", 1): [_partition_with_cautions],
    ("result", 1): [_with_objective, _with_exact_search],
    ("sweep", 1): [_sweep_with_work, _sweep_with_measures, _sweep_with_objective, _sweep_with_exact_search],
}


def upgraded(kind: str, fields: Any, name: str) -> Fields:
    """The fields of a stored "result", "partition", "sweep", "bundle" or "model", in the current format.

    Raises InputError, which calls the record `name`, if a later release wrote it.
    """
    if fields["format"] > FORMAT:
        raise InputError(
            f"{name} has format {fields['format']}, and this release reads up to {FORMAT}. Upgrade BOSSA Lab."
        )
    if fields["format"] < 1:
        raise ValueError("there is no such format")
    for version in range(fields["format"], FORMAT):
        for step in _STEPS.get((kind, version), ()):
            fields = step(fields)
    return fields | {"format": FORMAT}
