"""One sweep over several datasets, and comparisons with a baseline."""

import io
import json
import re
import shlex
import subprocess
import sys
import zipfile

import pandas as pd
import pytest
from scipy import stats

from bossa_core import compare, train
from bossa_core.analysis.baselines import baseline_comparisons
from bossa_core.analysis.conclusions import conclusion, findings
from bossa_core.analysis.dataset_table import dataset_table
from bossa_core.analysis.ranks import ranking
from bossa_core.errors import InputError
from bossa_core.evaluation.rank_tests import holm
from bossa_core.experiments.plan import make_plan, plan_again
from bossa_core.experiments.spec import assemble_spec, make_spec, parse_spec
from bossa_core.export.bundles import export_bundle, import_bundle
from bossa_core.export.dataset_tables import datasets_frame, datasets_latex
from bossa_core.export.html import html_report
from bossa_core.export.rerun import rerun_command, shared_spec
from bossa_core.export.tables import to_csv
from bossa_core.jobs.foreground import run_here
from bossa_core.results import store
from bossa_core.serving.allowance import allowed_plan
from bossa_core.serving.viewers import Viewer
from tests.support.manual import write_plugin
from tests.support.three_datasets import GRID, run_on

OPTIONS = [word for name, value in GRID.items() for word in (f"--{name}", value)]


def test_configurations_line_up_although_defaults_differ_and_share_single_sweeps_results(three_datasets):
    alone = [run_on(each) for each in three_datasets]
    plan = make_plan(make_spec({"dataset": three_datasets} | GRID))
    assert not plan.missing()
    table = dataset_table(plan.save())
    assert (table.metric, table.labels) == ("balanced_accuracy", ["BoW", "BOSSA", "VLAD"])
    assert {table.configs[0][name] for name in ("step", "class_weight", "metric")} == {"auto"}
    for scores, sweep in zip(table.scores.T, alone, strict=True):
        assert scores == pytest.approx([each.mean("balanced_accuracy") for each in store.results_of(sweep)])
    assert "sections" not in alone[0].model_dump()
    assert not alone[0].spec.keys() & {"more_datasets", "baseline"}


def test_ranks_and_p_are_scipys_on_the_exported_tables(three_datasets, command):
    status, found, _ = command("run", *three_datasets, *OPTIONS, "--json")
    assert status == 0
    assert [each["dataset"] for each in found["results"][::3]] == ["plain", "small", "unequal"]
    sweep = store.load_sweep(found["sweep"])
    table = dataset_table(sweep)
    csv = pd.read_csv(io.BytesIO(to_csv(datasets_frame(table))), index_col=0)
    latex = re.sub(r"\\textbf\{(.*?)\}", r"\1", datasets_latex(table, sweep).partition("\\midrule\n")[2])
    rows = [line.removesuffix(r" \\").split(" & ")[1:] for line in latex.splitlines() if " & " in line]
    for frame in (csv, pd.DataFrame(rows, index=csv.index).astype(float)):
        scores = frame.iloc[:, :-1]
        ranks = scores.rank(ascending=False).mean(axis=1)
        assert {each["label"]: each["mean_rank"] for each in found["ranking"]} == pytest.approx(ranks.to_dict())
        assert frame.iloc[:, -1].tolist() == pytest.approx(ranks.tolist(), abs=0.005)
        assert found["rank_test"]["p"] == pytest.approx(stats.friedmanchisquare(*scores.to_numpy()).pvalue)
    assert found["rank_test"]["statistic"] > 0


def test_a_dataset_that_cannot_load_or_comes_twice_is_named_and_stops_no_other(three_datasets, command, tmp_path):
    plain, small, _ = three_datasets
    status, output, errors = command(
        "run", tmp_path / "gone", plain, small, plain, *OPTIONS, "--baseline", "pooling=bow"
    )
    assert status == 1
    assert "gone failed: There is no" in errors
    assert "plain (2) failed: It has the images of plain" in errors
    for words in ("too few datasets for a rank test", "On small, against the baseline (BoW)", "95% interval"):
        assert words in output
    with pytest.raises(InputError, match=r"No dataset can run\. a: .* b: "):
        compare([tmp_path / "a", tmp_path / "b"])


def test_resuming_goes_on_where_a_dataset_has_gone(three_datasets):
    sweep = make_plan(make_spec({"dataset": three_datasets} | GRID)).save()
    moved = three_datasets[1].rename(three_datasets[1].with_name("moved"))
    resumed = run_here(plan_again(sweep))
    assert resumed.id == sweep.id
    assert dataset_table(resumed).datasets == ["plain", "unequal"]
    assert len(store.failures_of(resumed)) == 3
    moved.rename(three_datasets[1])
    assert len(dataset_table(run_here(plan_again(resumed))).datasets) == 3


def test_dask_runs_every_dataset(three_datasets):
    distributed = pytest.importorskip("distributed")
    plan = make_plan(make_spec({"dataset": three_datasets, "baseline": "pooling=bow"} | GRID), here=False)
    with distributed.LocalCluster(n_workers=1, processes=False, dashboard_address=None) as cluster:
        sweep = run_here(plan, scheduler=cluster.scheduler_address)
    assert (len(store.results_of(sweep)), store.failures_of(sweep)) == (9, {})


def test_bundles_and_reports_hold_every_dataset_and_no_path(three_datasets, tmp_path, monkeypatch):
    (three_datasets[1] / "class0" / "broken.png").write_bytes(b"no")
    sweep = run_on([*three_datasets, tmp_path / "private" / "gone"], baseline="pooling=bow")
    bundle, report = export_bundle(sweep, images=True), html_report(sweep, images=True)
    before = ranking(dataset_table(sweep)).summary(), [each.summary() for each in baseline_comparisons(sweep)]
    for text in (zipfile.ZipFile(io.BytesIO(bundle)).read("bundle.json").decode(), report):
        assert str(tmp_path) not in text
    for words in ("Methods by datasets", "Critical difference", "Against the baseline", "gone could not run"):
        assert words in report
    assert report.count('<h1 class="dataset">') == 3
    monkeypatch.setenv("BOSSA_HOME", str(tmp_path / "elsewhere"))
    there = import_bundle(bundle).sweep
    assert before == (ranking(dataset_table(there)).summary(), [e.summary() for e in baseline_comparisons(there)])
    skipped = [any("Skipped" in note.fact for note in own.cautions) for own in there.by_dataset()]
    assert skipped == [False, True, False]


def test_the_rerun_command_and_toml_ask_for_the_same(three_datasets, command, tmp_path):
    sweep = run_on(three_datasets, baseline={"pooling": "vlad"})
    paths = {f"DATASET{number}": path for number, path in enumerate(three_datasets, 1)}
    words = [paths.get(word, word) for word in shlex.split(rerun_command(shared_spec(sweep)))[1:]]
    assert command(*words, "--json")[1]["sweep"] == sweep.id
    spec = make_spec(sweep.spec)
    assert parse_spec(spec.to_toml().encode(), "it") == spec
    (file := tmp_path / "private" / "sweep.toml").write_text(
        '[[dataset]]\nsource="plain"\n[[dataset]]\nsource="small"\ngroup="none"'
    )
    assert [each.source for each in assemble_spec(file=file).sources] == list(map(str, three_datasets[:2]))
    assert [each.group for each in assemble_spec(file=file, source=["a", "b"]).sources] == ["auto", "none"]
    with pytest.raises(InputError, match="Name 2, or none"):
        assemble_spec(file=file, source=["a"])
    with pytest.raises(InputError, match="one dataset"):
        train(spec=file)


def test_a_visitors_rights_and_limits_cover_every_dataset(three_datasets):
    visitor = Viewer("visitor", is_owner=False)
    with pytest.raises(InputError, match="only the datasets that the owner offers"):
        allowed_plan(visitor, make_spec({"dataset": ["tiles", three_datasets[0]]}))
    with pytest.raises(InputError, match="This makes 80 configurations"):
        allowed_plan(visitor, make_spec({"dataset": ["tiles", "tiles"], "words": range(8, 28)}))
    sweep = make_plan(make_spec({"dataset": ["tiles", three_datasets[0]]})).sweep
    assert not visitor.may_see(sweep)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_python_compares_each_configuration_with_the_baseline_on_each_dataset(three_datasets):
    frame = compare(three_datasets[:2], **GRID, baseline="pooling=BoW")
    assert frame.attrs["rank_test"] is None
    for name, own in frame.groupby("dataset"):
        scores = own.set_index("pooling")["accuracy"]
        found = [each for each in frame.attrs["comparisons"] if each["dataset"] == name]
        differences = {each["config"]["pooling"]: each["difference"] for each in found}
        assert differences == pytest.approx((scores - scores["bow"]).drop("bow").to_dict())
        assert [each["p_holm"] for each in found] == holm([each["p"] for each in found])
        assert all((each["verdict"] == "cannot tell") == (each["p_holm"] >= 0.05) for each in found)


def test_each_number_of_shots_has_its_own_baseline_unless_it_is_named(three_datasets):
    def pairs(**fields):
        found = baseline_comparisons(run_on(three_datasets[0], shots="2,all", **fields))
        return [(each.result.config["shots"], each.baseline.config["shots"]) for each in found]

    assert pairs(pooling="bow,bossa", baseline="pooling=bow") == [(2, 2), (None, None)]
    assert pairs(pooling="bow", baseline="shots=all") == [(2, None)]


@pytest.mark.parametrize(
    ("baseline", "cause"),
    [
        ("bow", "each parameter one value"),
        ("poling=bow", "no such parameter"),
        ("pooling=fisher", "not in the grid"),
        ("bins=9", "not in the grid"),
        ("pooling=bow", "as in pooling=bow,words=8"),
        ("limit=100", "cannot name a limit"),
    ],
)
def test_a_baseline_that_fits_no_one_configuration_is_refused_before_any_reading(baseline, cause):
    with pytest.raises(InputError, match=cause):
        compare("no such folder", words=[8, 16], baseline=baseline)


def test_descriptors_are_compared_without_a_baseline(three_datasets):
    def results(pooling):
        return store.results_of(run_on(three_datasets[0], descriptor="sift,rootsift", pooling=pooling))

    for sentence in (conclusion(results("bossa")), findings(results("bow,bossa"))[-1]):
        assert re.search(r"RootSIFT.*95% interval", sentence)


def test_headlines_name_the_users_own_method(three_datasets, tmp_path):
    words = *OPTIONS, "--plugin", write_plugin(tmp_path), "--pooling", "damped,soft,fisher", "--json"
    words = sys.executable, "-m", "bossa_core", "run", *three_datasets, *words  # A plug-in changes its process.
    found = json.loads(subprocess.run(list(map(str, words)), capture_output=True, check=True).stdout)
    assert all("Damped" in each["conclusion"] for each in (found, *found["datasets"]))
