"""The baseline of a grid: the configuration that `NAME=VALUE,...` names, and that the others are compared with."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from bossa_core.errors import InputError
from bossa_core.experiments.parameters import as_text, parameters
from bossa_core.features.places import public_name
from bossa_core.wording import some_of

# Unless the baseline names them, each value of these has a baseline of its own.
CONDITIONS = ("limit", "shots", "corrupt")


def baseline_settings(text: str) -> dict[str, str]:
    """The value of each named parameter, as text. A descriptor loses its path, as it does in a result."""
    pairs = [setting.partition("=") for setting in text.split(",") if setting.strip()]
    settings = {name.strip().replace("-", "_"): value.strip() for name, _, value in pairs}
    if not (settings and all(settings.values()) and len(settings) == len(pairs)):
        raise InputError(f"A baseline gives each parameter one value, as in pooling=bow,words=64. {text!r} does not.")
    if "limit" in settings:
        raise InputError("A baseline cannot name a limit: each limit is tested on its own images, so they do not pair.")
    return {name: public_name(value) if name == "descriptor" else value for name, value in settings.items()}


def baseline_text(settings: Mapping[str, Any]) -> str:
    """The inverse of `baseline_settings`."""
    return ",".join(f"{name}={as_text(value)}" for name, value in settings.items())


def baseline_positions(text: str, configs: Sequence[Mapping[str, Any]]) -> list[int]:
    """For each configuration's record, the position of its baseline. Raises InputError unless exactly one fits."""
    wanted = {name: _value(name, value, configs) for name, value in baseline_settings(text).items()}
    conditions = [tuple(config[name] for name in CONDITIONS if name not in wanted) for config in configs]
    exact, partial = defaultdict(list), defaultdict(list)
    for position, config in enumerate(configs):
        differing = [name for name, value in wanted.items() if config[name] != value]
        if not differing:
            exact[conditions[position]].append(position)
        elif all(config[name] is None and name not in CONDITIONS for name in differing):  # As BoW has no bins.
            partial[conditions[position]].append(position)
    for condition in dict.fromkeys(conditions):
        if not (found := exact[condition] or partial[condition]):
            raise InputError(f"No configuration of the grid has all of the baseline's settings, {text}.")
        if len(found) > 1:
            first = configs[found[0]]
            open_names = [name for name in parameters() if any(configs[at][name] != first[name] for at in found)]
            example = baseline_text({name: first[name] for name in open_names if first[name] is not None})
            raise InputError(
                f"The baseline {text} fits {len(found):,} configurations, and must fit one. "
                f"Name what tells them apart, as in {text},{example}."
            )
    return [(exact[condition] or partial[condition])[0] for condition in conditions]


def _value(name: str, text: str, configs: Sequence[Mapping[str, Any]]) -> Any:
    """The value as a configuration's record holds it. Raises InputError if no configuration has it."""
    if name not in parameters():
        raise InputError(f"The baseline names {name!r}, and there is no such parameter.")
    present = dict.fromkeys(config[name] for config in configs)
    value = text if text in present else parameters()[name].check(name, text)
    value = None if (name, value) == ("shots", "all") else value
    if value not in present:
        listed = some_of(as_text(each) for each in present if each is not None) or "none"
        raise InputError(f"The baseline has {name}={text}, which is not in the grid. Its values are: {listed}.")
    return value
