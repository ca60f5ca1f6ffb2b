"""The checks of the BOSSA paper's claims. `data/claims.toml` gives each its arguments."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from bossa_core.analysis.comparisons import on_largest_partition
from bossa_core.analysis.labels import describe
from bossa_core.analysis.selection import Selection, choose
from bossa_core.papers.catalogue import NOT_MEASURED, Finding
from bossa_core.papers.leads import judge_lead
from bossa_core.results.records import Result


def with_settings(results: Sequence[Result], **settings: Any) -> list[Result]:
    """The results on the largest partition that have these settings, where they apply."""
    return [
        result
        for result in on_largest_partition(results)
        if all(result.config.get(name) in (value, None) for name, value in settings.items())
    ]


def validated(results: Sequence[Result], pooling: str) -> Selection | None:
    """Each fold's choice of M and B, among the results that chose their own C."""
    return choose(with_settings(results, pooling=pooling, c="auto"), pooling=pooling)


def lead(
    results: Sequence[Result], metric: str, words: int, bins: int, bossa_c: float, bow_c: float, by: float = 0
) -> Finding:
    """The finding on BOSSA's lead over BoW at these settings, in the first pair that differs in nothing else."""
    for bossa in with_settings(results, pooling="bossa", words=words, bins=bins, c=bossa_c):
        if bow := with_settings(results, **bossa.config | {"pooling": "bow", "c": bow_c}):
            return judge_lead(bossa, bow[0], metric, by)
    return NOT_MEASURED


def chosen_lead(results: Sequence[Result]) -> Finding:
    """The finding on BOSSA's lead over BoW, each with its settings chosen on validation data."""
    bossa, bow = validated(results, "bossa"), validated(results, "bow")
    return judge_lead(bossa, bow, "accuracy") if bossa and bow else NOT_MEASURED


def choice(results: Sequence[Result], words: int, bins: int) -> Finding:
    """The finding on whether validation chooses the paper's M and B."""
    selection = validated(results, "bossa")
    papers_own = with_settings(results, pooling="bossa", words=words, bins=bins, c="auto")
    if not (selection and selection.candidates > 1 and papers_own):
        return NOT_MEASURED
    chosen = Counter((result.config["words"], result.config["bins"]) for result in selection.chosen)
    return Finding(
        selection.describe({result.id: describe(result.config, ["words", "bins"]) for result in selection.chosen}),
        2 * chosen[words, bins] > chosen.total(),
        "Holds if most folds choose them.",
    )
