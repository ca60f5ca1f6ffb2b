"""A sweep's settings as a TOML file and as a command, for running it again anywhere."""

import contextlib
import re
import shlex
from collections.abc import Iterable
from typing import Any

import numpy as np

from bossa_core.datasets.spec import DatasetSpec
from bossa_core.errors import InputError
from bossa_core.experiments.image_sizes import used_sizes
from bossa_core.experiments.spec import MEASURE_FIELDS, Spec
from bossa_core.export.privacy import without_source
from bossa_core.features.descriptor import FULL_SIDE
from bossa_core.results import store
from bossa_core.results.records import Sweep

PLACEHOLDER = "DATASET"
_TEST_PLACEHOLDER = "TEST_DATASET"
SPEC_FILE = "sweep.toml"


def shared_spec(sweep: Sweep) -> Spec:
    """The sweep's spec with a placeholder for any path. It is not validated: its pooling may not be installed."""
    shared = without_source(sweep)

    def named(fields: dict[str, Any], stand_in: str) -> DatasetSpec:
        return DatasetSpec.model_validate(fields | {"source": fields["source"] or stand_in})

    first, *more = (
        named(fields, f"{PLACEHOLDER}{number if sweep.sections else ''}")
        for number, fields in enumerate(shared.sources, 1)
    )
    test = shared.spec.get("test")
    datasets = {"dataset": first, "more_datasets": more, "test": test and named(test, _TEST_PLACEHOLDER)}
    own = {"grid": shared.spec["grid"] | _scaled_step(sweep), "name": sweep.name, "notes": sweep.notes}
    return Spec.model_construct(**shared.spec).model_copy(update=datasets | own)


def placeholders(spec: Spec) -> str:
    """The words that stand for paths in a shared spec, such as "DATASET and TEST_DATASET". Empty if none do."""
    sources = (dataset.source for dataset in spec.datasets)
    return " and ".join(source for source in sources if re.fullmatch(rf"{PLACEHOLDER}\d*|{_TEST_PLACEHOLDER}", source))


def _scaled_step(sweep: Sweep) -> dict[str, list[int]]:
    """The grid's line for the step that ran, where small images decided the default and all channels share it."""
    channels = (each for entry in sweep.entries for each in (entry.config, *entry.config["channels"]))
    steps = {each["step"] for each in channels if each.get("step") is not None}
    if len(steps) == 1 and "step" not in sweep.spec["grid"] and not sweep.spec.get("budget"):
        with contextlib.suppress(InputError):
            partition = store.load_partition(next((entry.partition for entry in sweep.entries if entry.partition), ""))
            if np.median(used_sizes(partition).max(axis=1)) < FULL_SIDE:
                return {"step": [*steps]}
    return {}


def rerun_command(spec: Spec, plugins: Iterable[str] = ()) -> str:
    """The command that runs a spec, quoted for a POSIX shell. It names the TOML file where options cannot say all."""
    sources = [each.source for each in spec.sources] + option_words([("test", spec.test.source)] if spec.test else [])
    sources += option_words(("plugin", name) for name in plugins if name.endswith(".py"))
    words = ["bossa-lab", "auto" if spec.budget else "run", *sources]
    has_test_choices = spec.test and spec.test.choices()  # No option says these.
    if (
        has_test_choices
        or any(each.choices() != spec.dataset.choices() for each in spec.more_datasets)
        or {} in spec.channels
        or any("," in name or name != name.strip() for name in spec.dataset.classes)
    ):
        return shlex.join(["bossa-lab", "run", *sources, "--spec", SPEC_FILE])
    dataset = spec.dataset.choices()
    protocol = spec.model_dump(
        exclude_defaults=True,
        include={"budget", "protocol", "repeats", "seed", "max_side", "baseline", *MEASURE_FIELDS},
    )
    channels = [("channel", [f"{name}={value}" for name, value in channel.items()]) for channel in spec.channels]
    words += option_words([*(dataset | spec.grid | protocol).items(), *channels])
    return shlex.join(words + ["--select"] * (spec.select and not spec.budget))


def option_words(settings: Iterable[tuple[str, Any]]) -> list[str]:
    """Pairs of name and value as the words of command-line options."""
    words = []
    for name, value in settings:
        option = f"--{name.replace('_', '-')}"
        text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        if isinstance(value, bool) and name in DatasetSpec.model_fields:
            words.append(option if value else f"--no-{option[2:]}")
        else:
            words += [f"{option}={text}"] if text.startswith("-") else [option, text]
    return words
