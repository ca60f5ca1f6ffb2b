"""What every view of the Results page is given to draw."""

from typing import NamedTuple

from bossa_core.analysis.choices import Choice, validated_choices
from bossa_core.analysis.filters import Filter
from bossa_core.analysis.labels import entry_labels
from bossa_core.results.records import Result, Sweep
from bossa_core.serving.viewers import Viewer


class ShownResults(NamedTuple):
    """A sweep's results as the Results page shows them: to one viewer, filtered, and by one metric."""

    viewer: Viewer
    sweep: Sweep  # Of the chosen dataset, or the whole if all are chosen.
    titles: dict[str, str]  # Of every sweep that the viewer may see, by id.
    results: list[Result]  # Those that pass the filter.
    metric: str
    only: Filter
    whole: Sweep  # As it is stored, with all of its datasets.

    def labels(self) -> dict[str, str]:
        """Each result's label by id, which is the same under any filter."""
        return entry_labels(self.sweep)

    def choices(self) -> list[Choice]:
        """The validated choices, whose scores the conclusion quotes."""
        return validated_choices(self.results, self.metric, named=self.only.varied)
