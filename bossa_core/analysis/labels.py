"""Short names for configurations, parameters and amounts."""

import html
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from bossa_core.classify.registry import KERNELS
from bossa_core.encoding.registry import POOLINGS
from bossa_core.experiments.parameters import parameters
from bossa_core.features.corruption import CLEAN
from bossa_core.features.registry import DESCRIPTORS
from bossa_core.results.records import Machine, Result, Sweep

StoredConfig = Mapping[str, Any]
_REGISTRIES: dict[str, Mapping[str, Any]] = {"pooling": POOLINGS, "descriptor": DESCRIPTORS, "kernel": KERNELS}
_JOIN = " + "
_MOST_NAMES = 5  # A label that names more parameters no longer reads.


class Flat(dict[str, Any]):
    """A configuration's value for each parameter. A parameter that it does not know has the value None."""

    def __missing__(self, name: str) -> None:
        return None


def flatten(config: StoredConfig) -> Flat:
    """One value per parameter, and the number of channels. Where channels differ, their values are joined by +."""
    others = config.get("channels") or ()
    flat = Flat(dict.fromkeys(parameters()), **config)
    for name in dict.fromkeys(name for other in others for name in other):
        flat[name] = _joined([flat[name], *(other.get(name) for other in others)])
    flat.update(limit=flat["limit"] or "all", shots=flat["shots"] or "all", corrupt=flat["corrupt"] or CLEAN)
    flat.update(channels=1 + len(others))
    return flat


def _joined(of_channels: Iterable[Any]) -> Any:
    values = [value for value in of_channels if value is not None]
    return _JOIN.join(map(str, values)) if len(set(values)) > 1 else next(iter(values), None)


def method_of(config: StoredConfig) -> str:
    """The pooling, or "bossa + fisher" where channels differ in it."""
    return flatten(config)["pooling"] if config.get("channels") else config["pooling"]


def varying(flats: Sequence[StoredConfig], named: Sequence[str] = ()) -> list[str]:
    """The parameters that differ or are `named`, pooling first.

    Those that only follow from a pooling or descriptor do not count as differing.
    """

    def differs(name: str) -> bool:
        values = {flat[name] for flat in flats} - {None}
        return len(values) > 1 and any(flat[name] not in {None, _implied(name, flat)} for flat in flats)

    # A stored result may have parameters of a pooling that is not installed here.
    names = dict.fromkeys(["pooling", *parameters(), *sorted(set().union(*flats) - {"channels"}), "channels"])
    return [name for name in names if name in named or differs(name)]


def _implied(name: str, flat: StoredConfig) -> Any:
    """The value that a parameter has by default for this descriptor and pooling."""
    if name in ("words", "sample", "scales"):  # These are worth naming even so.
        return None
    methods = [_REGISTRIES[kind].get(part) for kind in ("descriptor", "pooling") for part in flat[kind].split(_JOIN)]
    if name == "kernel":
        return _joined(getattr(method, "kernel", None) for method in methods)
    return _joined(method.parameters[name].default for method in methods if method and name in method.parameters)


def labels_for(configs: Iterable[StoredConfig], named: Sequence[str] = ()) -> list[str]:
    """A name for each configuration that says only how it differs from the others, such as "BOSSA, level 1, B=4".

    The parameters in `named` are told even where they do not differ.
    """
    flats = [flatten(config) for config in configs]
    if len(names := varying(flats, named)) > _MOST_NAMES or any(flat["weights"] == "greedy" for flat in flats):
        return _brief_labels(flats, names, named)
    return [describe(flat, names) or describe(flat, ["pooling"]) for flat in flats]


def _brief_labels(flats: Sequence[Flat], names: Sequence[str], named: Sequence[str]) -> list[str]:
    """Labels for configurations that differ in many ways, with only the parameters that it takes to tell them apart."""

    def labelled(own: Sequence[Flat], first: Sequence[str]) -> dict[int, str]:
        kept = [name for name in (*first, *named) if name in (*names, "weights")]
        for name in names:
            if len({describe(flat, [*kept, name]) for flat in own}) > len({describe(flat, kept) for flat in own}):
                kept.append(name)
        return {
            id(flat): describe(flat, [name for name in dict.fromkeys([*names, *kept]) if name in kept]) for flat in own
        }

    labels = labelled([flat for flat in flats if flat["channels"] == 1], ("pooling", "level", "descriptor"))
    for count in {flat["channels"] for flat in flats} - {1}:
        own = labelled([flat for flat in flats if flat["channels"] == count], ("weights",))
        labels |= {key: ", ".join(filter(None, (f"{count} channels", label))) for key, label in own.items()}
    return [labels[id(flat)] or describe(flat, ["pooling"]) for flat in flats]


def labels_by_id(results: Sequence[Result], named: Sequence[str] = ()) -> dict[str, str]:
    """`labels_for` these results' configurations, by result id."""
    return dict(zip((each.id for each in results), labels_for((each.config for each in results), named), strict=True))


def entry_labels(sweep: Sweep) -> dict[str, str]:
    """The label of each of a sweep's configurations, finished or not, by result id."""
    return {
        entry.result: sweep.about(own, label)
        for own in sweep.by_dataset()
        for entry, label in zip(own.entries, labels_for(each.config for each in own.entries), strict=True)
    }


def shared_settings(configs: Iterable[StoredConfig], names: Iterable[str] = ()) -> str:
    """In words, the parameters that have one value wherever they apply: of all parameters, or of those in `names`."""
    flats = [flatten(config) for config in configs]
    values = {name: {flat[name] for flat in flats} - {None} for name in names or flats[0]}
    same = {name: own.pop() for name, own in values.items() if len(own) == 1}
    return describe(same, same)


def describe(flat: StoredConfig, names: Iterable[str]) -> str:
    """These parameters' values in words, such as "level 1, B=4"."""

    def worded(name: str) -> str:
        form, value = getattr(parameters().get(name), "form", ""), format_value(name, flat[name])
        return form.format(value) if form else f"{name.replace('_', ' ')}{':' * (name == 'channels')} {value}"

    return ", ".join(worded(name) for name in names if flat[name] is not None)


def format_value(name: str, value: Any) -> str:
    """A parameter's value as it is shown: a method by its label, and None as n/a."""
    if value is None:
        return "n/a"
    if registry := _REGISTRIES.get(name):
        return _JOIN.join(registry[part].label if part in registry else part for part in value.split(_JOIN))
    return f"{value:g}" if isinstance(value, float) else str(value)


def method_label(method: str) -> str:
    return format_value("pooling", method)


def parameter_title(name: str) -> str:
    return parameters()[name].title if name in parameters() else name.replace("_", " ").capitalize()


def in_order(values: Iterable[Any]) -> list[Any]:
    """A parameter's distinct values: "does not apply", then numbers by size, then names as they came."""
    return sorted(
        dict.fromkeys(values),
        key=lambda value: (0, 0) if value is None else (2, 0) if isinstance(value, str) else (1, value),
    )


def machine_label(machine: Machine) -> str:
    instructions = f", {machine.integer_instructions}" if machine.integer_instructions else ""
    return f"{machine.processor}{instructions}, {machine.cores} cores, {machine.memory_gb} GB, {machine.system}"


def format_seconds(seconds: float) -> str:
    for size, unit, start in ((3600, "h", 5400), (60, "min", 120), (1, "s", 1)):
        if seconds >= start:
            return f"{_rounded(seconds / size)} {unit}"
    return f"{_rounded(seconds * 1000)} ms"


def format_bytes(count: float) -> str:
    for size, unit in ((1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB")):
        if count >= size * 0.9995:
            return f"{_rounded(count / size)} {unit}"
    return f"{count:.0f} B"


def _rounded(number: float) -> str:
    return f"{number:,.0f}" if number >= 9.95 else f"{number:.2g}"


def for_plotly(text: str) -> str:
    """Users' text escaped for Plotly, which reads tags in every label and %{...} in hover templates."""
    return html.escape(text, quote=False).replace("%{", "%&#123;").replace("$", "&#36;")
