"""The command line's options for a spec, which follow from its fields and the methods' parameters."""

import argparse
import csv
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from bossa_core.datasets.spec import DatasetSpec
from bossa_core.errors import InputError
from bossa_core.evaluation.thresholds import OperatingPoint
from bossa_core.experiments.parameters import parameters
from bossa_core.experiments.spec import (
    DEFAULT_BUDGET,
    MEASURE_FIELDS,
    SEARCH_PARAMETERS,
    Spec,
    assemble_spec,
    preset_names,
)

_SWEEP_FIELDS = ("protocol", "test", "repeats", "seed", "select", "baseline", *MEASURE_FIELDS, "name", "notes")


def add_dataset_options(parser: argparse.ArgumentParser, *, nargs: str | None = None, sized: bool = True) -> None:
    """Add the DATASET argument, and the options that say how to read it. `sized` adds the longest side."""
    fields = DatasetSpec.model_fields
    explanation = f"{fields['source'].description}{' Several make one sweep.' * (nargs == '*')}"
    parser.add_argument("source", metavar="DATASET", nargs=nargs, help=explanation)
    group = parser.add_argument_group("dataset")
    for name in ("label", "classes", "group", "split", *["max_side"] * sized):
        _add(group, name, (fields | Spec.model_fields)[name].description)
    _add(group, "near_copies", fields["near_copies"].description, action=argparse.BooleanOptionalAction)


def add_spec_options(parser: argparse.ArgumentParser, *, sweep: bool) -> None:
    """Add the options of the dataset and the methods and, for a `sweep`, those of the protocol."""
    add_dataset_options(parser, nargs="*" if sweep else "?")
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--preset", help=f"Start from one of: {', '.join(preset_names())}. Options override it.")
    start.add_argument("--spec", type=Path, metavar="FILE.toml", help="Start from a sweep file. Options override it.")
    if not sweep:
        explanation = "Train a stored result's configuration on its dataset. Give its id, or how that begins."
        start.add_argument("--result", metavar="ID", help=explanation)
    method = parser.add_argument_group(
        "method", "Each takes a comma-separated list, and the grid is run." if sweep else None
    )
    _add_parameters(method, parameters())
    method.add_argument(
        "--channel",
        action="append",
        metavar="NAME=VALUE,...",
        help="A channel, as the settings in which it differs. Give two or more to join them in the kernel.",
    )
    add_fields(parser, _SWEEP_FIELDS if sweep else ("seed", *OperatingPoint._fields))


def add_search_options(parser: argparse.ArgumentParser) -> None:
    """Add the options of a search within a budget: the dataset, the protocol, and what it does not choose itself."""
    add_dataset_options(parser)
    explanation = f"How long it may take; {DEFAULT_BUDGET} by default. A larger one builds on what is done."
    parser.add_argument("--budget", default=DEFAULT_BUDGET, metavar="SECONDS", help=explanation)
    method = parser.add_argument_group(
        "method", "--descriptor adds to those that it tries, such as surf or a network. With two classes, auc decides."
    )
    _add_parameters(method, SEARCH_PARAMETERS)
    add_fields(parser, [name for name in _SWEEP_FIELDS if name not in ("select", "baseline")])


def _add_parameters(group: Any, names: Iterable[str]) -> None:
    for name in names:
        parameter = parameters()[name]
        choices = f" One of: {', '.join(parameter.choices())}." if parameter.choices and name != "wavelet" else ""
        _add(group, name, parameter.help + choices, action="append", dest=f"grid.{name}", metavar=name.upper())


def add_fields(parser: argparse.ArgumentParser, names: Iterable[str]) -> None:
    """Add an option for each of these fields of a spec."""
    protocol = parser.add_argument_group("protocol")
    for name in names:
        flag = {"action": "store_true", "default": None} if Spec.model_fields[name].annotation is bool else {}
        _add(protocol, name, Spec.model_fields[name].description, **flag)


def spec_from(options: argparse.Namespace) -> Spec:
    """The spec that the options of `add_dataset_options` or `add_spec_options` ask for."""
    given = vars(options)
    return assemble_spec(given.get("preset"), given.get("spec"), **settings_from(options))


def settings_from(options: argparse.Namespace) -> dict[str, Any]:
    """Those options as settings, which are None where they were left out."""
    given = vars(options)
    fields = {name: given.get(name) for name in (*_SWEEP_FIELDS, "budget", "max_side", *DatasetSpec.model_fields)}
    if options.classes:  # As a row of CSV, so that a class with a comma in its name can be quoted.
        fields["classes"] = tuple(filter(None, next(csv.reader([options.classes], skipinitialspace=True))))
    fields["classes"] = fields["classes"] or None
    fields["channels"] = [_channel(text) for text in given.get("channel") or []] or None
    grid = {name.removeprefix("grid."): ",".join(texts) for name, texts in given.items() if "." in name and texts}
    return fields | grid


def _add(group: Any, name: str, explanation: str | None, **extra: Any) -> None:
    group.add_argument(f"--{name.replace('_', '-')}", help=(explanation or "").replace("%", "%%"), **extra)


def _channel(text: str) -> dict[str, str]:
    pairs = [setting.partition("=") for setting in text.split(",") if setting.strip()]
    if not all(equals for _, equals, _ in pairs):
        raise InputError(f"--channel takes settings such as descriptor=colour,pooling=bossa, and not {text!r}.")
    return {name.strip(): value.strip() for name, _, value in pairs}
