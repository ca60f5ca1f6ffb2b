"""How often a radiograph model is unsure: `python -m benchmarks.unsure DATA [SETTING ...]`.

DATA holds xray/, flowers17/ and videos/. The radiographs are dealt into two halves by group, and each half is labelled
by the model of the other. The strangers are every fourth flower, the same in grey, and the videos.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from bossa_core import predict, train
from bossa_core.datasets.loader import load_dataset
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.evaluation import splits
from bossa_core.models.doubts import FAR

SETTINGS = {"default": {}, "fast": {"preset": "fast"}, "fisher": {"pooling": "fisher", "level": 1}}


def main(data: str, *names: str) -> None:
    root = Path(data).resolve()
    dataset, flowers = load_dataset(DatasetSpec(source=str(root / "xray"))), sorted(root.glob("flowers17/*/*.jpg"))[::4]
    files = pd.DataFrame([(image.path, image.label) for image in dataset.images], columns=["path", "label"])
    halves = splits.cross_validation(np.array(dataset.labels), np.array(dataset.groups), 2, [0, 0])
    with tempfile.TemporaryDirectory() as temporary:
        (grey := Path(temporary, "grey")).mkdir()
        for number, flower in enumerate(flowers):
            Image.open(flower).convert("L").save(grey / f"{number}.jpg", quality=90)
        known, new = Path(temporary, "known.csv"), Path(temporary, "new.csv")
        for name in names or SETTINGS:
            for half in halves:
                files[half == splits.TRAIN].to_csv(known, index=False)
                files[half == splits.TEST].to_csv(new, index=False)
                model = train(known, **SETTINGS[name])
                own = predict(model, new)
                wrong = own["predicted"] != own["label"]
                print(f"{name}: {_shares('new radiographs', own)}")
                print(f"  wrong: {wrong[own['unsure']].mean():.1%} if unsure, else {wrong[~own['unsure']].mean():.1%}")
                for kind, strangers in {"flowers": flowers, "grey flowers": grey, "videos": root / "videos"}.items():
                    print(f"  {_shares(kind, predict(model, strangers))}", flush=True)
            # A model of format 1 has only its signatures to go by.
            for kind, images in {"new radiographs": new, "flowers": flowers}.items():
                print(f"  by signatures alone, {_shares(kind, predict(replace(model, looks=None), images))}")


def _shares(kind: str, table: pd.DataFrame) -> str:
    return f"{table['unsure'].mean():.1%} of {len(table)} {kind} unsure ({(table['reason'] == FAR).mean():.1%} far)"


if __name__ == "__main__":
    main(*sys.argv[1:])
