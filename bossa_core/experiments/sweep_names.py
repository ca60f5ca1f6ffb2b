"""The name of a sweep that was given none: what it compares, on what, and what else it varies."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from bossa_core.encoding.registry import POOLINGS
from bossa_core.experiments.parameters import parameters
from bossa_core.experiments.spec import Spec
from bossa_core.results.records import Entry
from bossa_core.wording import counted, listed

_MOST_NAMED = 3
_LONGEST_DATASET = 100


def default_name(spec: Spec, entries: Sequence[Entry], datasets: Sequence[str]) -> str:
    """A name such as "BoW against BOSSA on tiles, by wavelet level and words"."""
    where = listed(datasets)
    where = where if len(where) <= _LONGEST_DATASET else counted(len(datasets), "dataset")
    if spec.budget:
        return f"The best in {spec.budget:g} s on {where}"
    configs = [entry.config for entry in entries]
    poolings = [POOLINGS[name].label for name in dict.fromkeys(config["pooling"] for config in configs)]
    what = " against ".join(poolings) if len(poolings) <= 2 else listed(poolings)
    what = what if len(poolings) <= _MOST_NAMED + 1 else counted(len(poolings), "pooling")
    what += f" with {len(spec.channels)} channels" * (len(spec.channels) > 1)
    varied = [_noun(name) for name in parameters() if name != "pooling" and _varies(name, spec, configs)]
    if len(varied) > _MOST_NAMED + 1:
        varied[_MOST_NAMED:] = [f"{len(varied) - _MOST_NAMED} more"]
    return f"{what} on {where}" + (f", by {listed(varied)}" if varied else "")


def _varies(name: str, spec: Spec, configs: Sequence[Mapping[str, Any]]) -> bool:
    """Whether the grid lists several values of a parameter that some configuration has."""
    return len(spec.grid.get(name, ())) > 1 and any(config[name] is not None for config in configs)


def _noun(name: str) -> str:
    """A parameter's title as it is written inside a sentence, without its symbol."""
    title = re.sub(r" \(.*\)", "", parameters()[name].title)
    return title if title.split()[0].isupper() else title[0].lower() + title[1:]
