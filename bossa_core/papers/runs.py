"""The sweep that reproduces a paper on a dataset."""

import shlex

from bossa_core.datasets.cautions import file_indices
from bossa_core.datasets.dataset import Dataset
from bossa_core.datasets.sources import resolve_spec
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.experiments.spec import Spec, load_preset
from bossa_core.export.rerun import PLACEHOLDER, option_words
from bossa_core.papers.catalogue import WAVELET, papers
from bossa_core.papers.levels import CONTROL
from bossa_core.results.records import Sweep
from bossa_core.results.store import list_sweeps


def wavelet_spec(source: DatasetSpec, dataset: Dataset, *, control: bool, growing: bool) -> Spec:
    """The wavelet preset on at most as many items as the paper had. `growing` adds a third and two thirds of them."""
    items = len(file_indices(dataset))
    most = min(items, papers()[WAVELET].most_items or items)
    limits = [max(2, round(most * thirds / 3)) for thirds in ((1, 2, 3) if growing else (3,))]
    return load_preset(WAVELET).override(
        dataset=source,
        wavelet=["bior2.2", CONTROL] if control else None,
        limit=limits if limits != [items] else None,
    )


def command_for(preset_name: str, spec: Spec) -> str:
    """The command line that runs the preset, with whatever the page added to it."""
    preset, words = load_preset(preset_name), ["bossa-lab", "run", PLACEHOLDER, "--preset", preset_name]
    added = {name: values for name, values in spec.grid.items() if values != preset.grid.get(name)}
    dataset = spec.dataset.choices()
    return shlex.join(words + option_words((dataset | added).items()))


def earlier_runs(preset_name: str, source: DatasetSpec) -> list[Sweep]:
    """Stored sweeps of this preset on this dataset, from the page or the command line, newest first."""
    wanted = load_preset(preset_name).name, {"dataset": resolve_spec(source).model_dump(mode="json")}
    return [sweep for sweep in list_sweeps() if (sweep.spec.get("name"), sweep.datasets) == wanted]


def preset_of(sweep: Sweep) -> str | None:
    """The paper's preset that a sweep was made from, if any. A reproduction has one dataset."""
    if sweep.sections:
        return None
    return next((name for name in papers() if load_preset(name).name == sweep.spec.get("name")), None)
