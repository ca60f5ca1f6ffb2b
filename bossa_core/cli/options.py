"""Options made from the settings model, and the spec that they add up to."""

import argparse
import csv
from pathlib import Path
from typing import Any

from pydantic.fields import FieldInfo

from bossa_core.datasets.spec import DatasetSpec
from bossa_core.errors import InputError
from bossa_core.experiments.settings import CHOICES, PARAMETERS
from bossa_core.experiments.spec import Spec, load_preset, preset_names, read_spec

_SWEEP_FIELDS = ("protocol", "repeats", "seed", "select", "name", "notes")


def add_dataset_options(parser: argparse.ArgumentParser, *, optional: bool = False) -> None:
    fields = DatasetSpec.model_fields
    parser.add_argument("source", metavar="DATASET", nargs="?" if optional else None, help=fields["source"].description)
    group = parser.add_argument_group("dataset")
    for name, field in {
        "classes": fields["classes"],
        "group": fields["group"],
        "max_side": Spec.model_fields["max_side"],
    }.items():
        _add(group, name, field)


def add_spec_options(parser: argparse.ArgumentParser, *, sweep: bool) -> None:
    add_dataset_options(parser, optional=True)
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--preset", help=f"Start from one of: {', '.join(preset_names())}. Options override it.")
    start.add_argument("--spec", type=Path, metavar="FILE.toml", help="Start from a sweep file. Options override it.")
    method = parser.add_argument_group(
        "method", "Each takes a comma-separated list, and the grid is run." if sweep else None
    )
    for name, field in PARAMETERS.items():
        _add(method, name, field, action="append")
    method.add_argument(
        "--channel",
        action="append",
        metavar="NAME=VALUE,...",
        help="A channel, as the settings in which it differs. Give two or more to join them in the kernel.",
    )
    protocol = parser.add_argument_group("protocol")
    for name in _SWEEP_FIELDS if sweep else ("seed",):
        _add(
            protocol,
            name,
            Spec.model_fields[name],
            **{"action": "store_true", "default": None} if name == "select" else {},
        )


def dataset_from(options: argparse.Namespace, start: DatasetSpec) -> DatasetSpec:
    # As a row of CSV, so that a class with a comma in its name can be quoted.
    classes = options.classes and tuple(filter(None, next(csv.reader([options.classes], skipinitialspace=True))))
    given = {"source": options.source, "classes": classes or None, "group": options.group}
    return start.model_copy(update={name: value for name, value in given.items() if value is not None})


def spec_from(options: argparse.Namespace) -> Spec:
    spec = read_spec(options.spec) if options.spec else load_preset(options.preset) if options.preset else Spec()
    if options.source is None and "source" not in spec.dataset.model_fields_set:
        raise InputError("Name a dataset: a folder, a zip, a CSV manifest, or tiles to try things out.")
    return spec.override(
        dataset=dataset_from(options, spec.dataset),
        channels=options.channel and [_channel(text) for text in options.channel],
        **{name: getattr(options, name, None) for name in (*_SWEEP_FIELDS, "max_side")},
        **{name: ",".join(values) for name in PARAMETERS if (values := getattr(options, name))},
    )


def _add(group: Any, name: str, field: FieldInfo, **extra: Any) -> None:
    choices = f" One of: {', '.join(CHOICES[name]())}." if name in {"descriptor", "pooling", "kernel"} else ""
    group.add_argument(f"--{name.replace('_', '-')}", help=f"{field.description}{choices}".replace("%", "%%"), **extra)


def _channel(text: str) -> dict[str, str]:
    pairs = [setting.partition("=") for setting in text.split(",") if setting.strip()]
    if not all(equals for _, equals, _ in pairs):
        raise InputError(f"--channel takes settings such as descriptor=colour,pooling=bossa, and not {text!r}.")
    return {name.strip(): value.strip() for name, _, value in pairs}
