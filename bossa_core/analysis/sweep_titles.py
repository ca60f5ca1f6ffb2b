"""Titles for a list of sweeps, which tell those of one name apart by the settings in which they differ."""

from collections.abc import Sequence

from bossa_core.analysis.labels import describe, flatten, format_value, in_order
from bossa_core.analysis.selection import grouped
from bossa_core.results.records import Sweep

_MOST_DETAILS = 3
_MOST_VALUES = 4
_FIELDS = ("protocol", "repeats", "seed", "max_side", "baseline", "positive", "at_specificity", "at_sensitivity", "by")


def sweep_titles(sweeps: Sequence[Sweep]) -> dict[str, str]:
    """Each sweep's name by id, followed by what sets it apart from others of that name."""
    titles = {sweep.id: sweep.name for sweep in sweeps}
    for namesakes in grouped(sweeps, lambda sweep: sweep.name).values():
        details = [_details(sweep) for sweep in namesakes] if len(namesakes) > 1 else []
        telling: list[str] = []
        for name in dict.fromkeys(name for own in details for name in own):
            before, after = ({tuple(map(own.get, names)) for own in details} for names in (telling, [*telling, name]))
            if len(after) > len(before):
                telling.append(name)
        for sweep, own in zip(namesakes, details, strict=False):
            titles[sweep.id] = " · ".join([sweep.name, *[own[name] for name in telling if name in own][:_MOST_DETAILS]])
    return titles


def _details(sweep: Sweep) -> dict[str, str]:
    """A few words on the dataset, each parameter that the grid lists and each setting of the protocol, by name."""
    details = {"dataset": sweep.dataset}
    for name, listed in sweep.spec["grid"].items():
        # A descriptor may be a path, which the configurations have lost.
        values = [flatten(entry.config)[name] for entry in sweep.entries] if name == "descriptor" else listed
        first, *rest = in_order(values) or [None]
        more = [format_value(name, value) for value in rest]
        if first is not None:
            words = [describe({name: first}, [name]), *more]
            details[name] = ", ".join(words) if len(words) <= _MOST_VALUES else f"{words[0]} to {words[-1]}"
    details |= {name: f"{name.replace('_', ' ')} {value}" for name in _FIELDS if (value := sweep.spec.get(name))}
    choices = sweep.spec["dataset"]
    details |= {"classes": f"{len(choices['classes'])} classes"} if choices.get("classes") else {}
    return details | ({"group": f"group {choices['group']}"} if choices.get("group", "auto") != "auto" else {})
