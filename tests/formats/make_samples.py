"""Writes samples of the current format: `python tests/formats/make_samples.py`. Run it once, when FORMAT rises."""

import json
import os
import shutil
import tempfile
from pathlib import Path

from bossa_core.datasets.loader import load_dataset
from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import make_spec
from bossa_core.export.bundles import export_bundle
from bossa_core.jobs.foreground import run_here
from bossa_core.models.files import save_model
from bossa_core.models.trainer import train_model
from bossa_core.results import store
from bossa_core.results.records import FORMAT


def main():
    folder = Path(__file__).with_name(f"format{FORMAT}")
    folder.mkdir()  # Samples that exist are never replaced.
    common = {"dataset": {"source": "tiles", "classes": ["brick", "cat", "coffee"]}, "words": 8, "bins": 3, "c": 10}
    with tempfile.TemporaryDirectory() as home:
        os.environ["BOSSA_HOME"] = home
        channels = [{"descriptor": "sift"}, {"descriptor": "colour"}]
        about = {"name": "Sample", "notes": "Level 5 is too deep, and fails.", "limit": 24}
        sweep = run_here(make_plan(make_spec(common | about | {"level": [1, 5], "channels": channels})))
        for result, reason in store.failures_of(sweep).items():  # As a worker stores what it refuses.
            store.save_failure(result, reason)
        for kind in ("results", "studies", "sweeps", "failures"):
            shutil.copytree(Path(home, kind), folder / "home" / kind)
        (folder / "bundle.zip").write_bytes(export_bundle(sweep, names=True, images=True))
        spec = make_spec(common | {"level": 1})
        save_model(model := train_model(spec), folder / "model.bossa", names=True)
        shutil.copyfile(load_dataset(spec.dataset).images[0].path, folder / "query.jpg")  # The brick wall, CC0.
        expected = {
            "accuracy": {result.id: result.mean("accuracy") for result in store.results_of(sweep)},
            "query": model.ask((folder / "query.jpg").read_bytes()).scores,
        }
        (folder / "expected.json").write_text(json.dumps(expected, indent=2) + "\n")


if __name__ == "__main__":
    main()
