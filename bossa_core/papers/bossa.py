"""The checks of the BOSSA paper's claims. `data/claims.toml` gives each its arguments."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from bossa_core.experiments.records import Result
from bossa_core.papers.catalogue import NOT_MEASURED, Finding
from bossa_core.papers.leads import judge_lead
from bossa_core.reports.comparing import on_largest_study
from bossa_core.reports.labels import describe
from bossa_core.reports.selection import Selection, choose


def having(results: Sequence[Result], **settings: Any) -> list[Result]:
    """Those on the largest study that have these settings, where they apply."""
    return [
        result
        for result in on_largest_study(results)
        if all(result.config[name] in (value, None) for name, value in settings.items())
    ]


def validated(results: Sequence[Result], pooling: str) -> Selection | None:
    """Each fold's choice of M and B, among the results that chose their own C."""
    return choose(having(results, pooling=pooling, c="auto"), pooling=pooling)


def lead(
    results: Sequence[Result], metric: str, gap: float, words: int, bins: int, bossa_c: float, bow_c: float
) -> Finding:
    bossa = having(results, pooling="bossa", words=words, bins=bins, c=bossa_c)
    bow = having(results, pooling="bow", words=words, c=bow_c)
    return judge_lead(bossa[0], bow[0], metric, gap) if bossa and bow else NOT_MEASURED


def chosen_lead(results: Sequence[Result], gap: float) -> Finding:
    bossa, bow = validated(results, "bossa"), validated(results, "bow")
    return judge_lead(bossa, bow, "accuracy", gap) if bossa and bow else NOT_MEASURED


def choice(results: Sequence[Result], words: int, bins: int) -> Finding:
    selection = validated(results, "bossa")
    if not (selection and selection.candidates > 1 and having(results, pooling="bossa", words=words, bins=bins)):
        return NOT_MEASURED
    chosen = Counter((result.config["words"], result.config["bins"]) for result in selection.chosen)
    return Finding(
        selection.describe({result.id: describe(result.config, ["words", "bins"]) for result in selection.chosen}),
        2 * chosen[words, bins] > chosen.total(),
        "Holds if most folds choose them.",
    )
