"""What the Results page opens on: the winner, the cheapest good choice, the leaderboard and the chart that suits."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import streamlit as st

from bossa_core.analysis.baselines import HOLM, baseline_comparisons, baseline_sentences
from bossa_core.analysis.best import Best, usual
from bossa_core.analysis.choices import ANY_POOLING, Choice
from bossa_core.analysis.comparisons import on_largest_partition, score_interval
from bossa_core.analysis.effects import varied_parameters
from bossa_core.analysis.labels import shared_settings
from bossa_core.analysis.leaderboard import leaderboard
from bossa_core.analysis.measures import COSTS, in_a_sentence, machine_names, score_titles
from bossa_core.analysis.percentages import percent
from bossa_core.analysis.selection import Selection, leading
from bossa_core.plots import figures, sweep_figures
from bossa_core.plots.benchmark_figures import forest_figure
from bossa_core.plots.condition_figures import BANDS, condition_figures
from bossa_core.results import store
from bossa_core.results.records import Result
from pages.parts.results.leaderboard import interval_in_words, show_leaderboard
from pages.parts.results.shown_results import ShownResults
from pages.parts.widgets.cautions import show_data_warnings
from pages.parts.widgets.charts import show
from pages.parts.widgets.parameter_control import MAIN_PARAMETERS
from pages.parts.widgets.text import plain

_WINNER = "Each fold takes its best configuration in validation, and only then is tested. This is the score to report."
_CHEAPEST = "In each fold, the least processor time among those within a point of the best validation score."
_LEADERBOARD = (
    "Test scores with 95% intervals over groups of test items, and processor time per fold. Overlapping intervals "
    "do not make a tie: a row's menu gives the paired comparison. For a validated choice, the menu acts on the "
    "configuration that most folds chose."
)


def answer(shown: ShownResults) -> None:
    """Draw the two choices, and under them the leaderboard beside one chart."""
    st.html(Path(__file__).with_suffix(".css"))
    own, choices, tags = on_largest_partition(shown.results), shown.choices(), defaultdict(list)
    if len(own) > 1 and (best := Best.of(shown.sweep, own, shown.metric)):
        winner, cheapest = usual(best.chosen), _show_two_choices(shown, best, own)
        is_unanimous = all(each.id == winner.id for each in best.chosen.chosen)
        tags[winner.id].append("winner" if is_unanimous else "most chosen")
        if cheapest:
            tags[cheapest.id].append("cheapest good")
        if not is_unanimous and all(each.selection.chosen != best.chosen.chosen for each in choices):
            choices.append(Choice("Validated winner", ANY_POOLING, "", best.chosen, shown.metric))
    for baseline in {entry.baseline for entry in shown.sweep.entries if entry.baseline}:
        tags[baseline].append("baseline")
    board, chart = st.columns([6, 5], gap="large")
    with board:
        _heading(f"{score_titles()[shown.metric]}, best first", _LEADERBOARD)
        if rows := leaderboard(own, choices, shown.metric, shown.labels(), tags.keys()):
            show_leaderboard(shown, rows, tags)
        if (listed := sum(not row.is_choice for row in rows)) < len(shown.results):
            st.caption(f"{listed} of {len(shown.results):,} results, picked in validation. The table has them all.")
    with chart:
        _suited_chart(shown, own)
    if same := shared_settings((result.config for result in shown.results), MAIN_PARAMETERS):
        st.caption(plain(f"Throughout: {same}."))
    show_data_warnings(shown.viewer, store.partition_of(shown.sweep, own[0].partition))


def _show_two_choices(shown: ShownResults, best: Best, results: Sequence[Result]) -> Result | None:
    """Draw the winner and the cheapest good choice. Returns the latter's usual result, if it is another."""
    left, right = st.columns(2, border=True)
    with left:
        _card("Validated winner", _WINNER, *_in_words(shown, best.chosen))
    cheapest = None
    if len(machine_names(results)) > 1:
        words = "Unknown", "These results were timed on different machines, so their costs do not compare."
    elif usual(best.cheapest).id == usual(best.chosen).id:
        words = "The winner itself", "It is also the folds' usual pick for the least time within a point of the best."
    else:
        cheapest, words = usual(best.cheapest), _in_words(shown, best.cheapest)
    with right:
        _card("Cheapest good choice", _CHEAPEST, *words)
    return cheapest


def _in_words(shown: ShownResults, selection: Selection) -> tuple[str, str]:
    """The name of what most folds chose, and Markdown on the selection's score and cost."""
    result, folds = usual(selection), len(selection.chosen)
    count = sum(each.id == result.id for each in selection.chosen)
    interval = score_interval(selection, shown.metric)
    doubt = f" (95% interval {interval_in_words(interval)})" if interval else ""
    score = f"**{percent(selection.mean(shown.metric))}** {in_a_sentence(shown.metric)}{doubt}"
    time = f"{COSTS['time'].text(result)} a fold"
    if count == folds:
        return shown.labels()[result.id], f"{score}, for {time}."
    return shown.labels()[
        result.id
    ], f"Chosen in {count} of {folds} folds, for {time}. The folds' choices score {score}."


def _card(title: str, explanation: str, name: str, details: str) -> None:
    with st.container(gap="xxsmall", key=f"card-{title.split()[0].lower()}"):
        st.caption(title, help=explanation)
        st.markdown(f"### {plain(name)}", anchors=False)
        st.markdown(f":small[{details}]")


def _suited_chart(shown: ShownResults, own: Sequence[Result]) -> None:
    """Draw the one chart that says most about what the sweep varied. `own` are the results of its main condition."""
    results, metric = shown.results, shown.metric
    kept = {result.id for result in leading(own, metric, figures.MOST_ROWS)}
    varied = [name for name in varied_parameters(results) if name not in ("pooling", "channels")]
    comparisons = baseline_comparisons(shown.sweep, metric)
    if listed := [each for each in comparisons if each.result.id in kept]:
        _heading("Against the baseline", HOLM)
        show(forest_figure(listed, metric), "forest")
        st.caption(plain(" ".join(baseline_sentences(shown.sweep, comparisons, metric))))
    elif curve := next(iter(condition_figures(results, metric)), None):
        title, figure, answers = curve
        _heading(title, BANDS)
        show(figure, "curve")
        st.caption(plain(" ".join(answers)))
    elif varied and (panels := sweep_figures.effect_panels(results, metric)):
        name = next(name for name in panels if name != "pooling")
        _heading("What matters most" if len(varied) > 1 else "What the setting changes", sweep_figures.EFFECTS)
        show(panels[name], "effect", height=400)
    elif combined := leading([result for result in own if result.config.get("channels")], metric, 1):
        _heading("What each channel adds", sweep_figures.CHANNELS)
        show(sweep_figures.channels_figure(combined[0]), "channels")
        st.caption(plain(f"For {shown.labels()[combined[0].id]}."))
    elif len(own) > 2:
        _heading("Score against time", "No configuration is both cheaper and better than one on the front.")
        show(figures.cost_figure(results, metric), "trade-off")
    else:
        _heading("Fold by fold", "The mean, its standard deviation over the folds, and a dot for each fold.")
        show(figures.scores_figure(own, metric), "scores")


def _heading(title: str, explanation: str) -> None:
    st.subheader(title, anchor=False, help=explanation)
