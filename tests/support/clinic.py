"""A small table of patients with a rare class, whose images are hard enough to be classified with mistakes."""

import cv2
import numpy as np
import pandas as pd
import pytest

QUICK = {"words": 8, "level": 0, "step": 8}


@pytest.fixture(scope="session")
def clinic(tmp_path_factory):
    """A manifest of 60 patients with two images each. A fifth are ill, and have faint stripes."""
    folder, generator, rows = tmp_path_factory.mktemp("clinic"), np.random.default_rng(0), []
    for number in range(120):
        patient = number // 2
        stripes = (patient % 5 == 0) * generator.uniform(0, 7) * np.sin(np.arange(48) / 1.5)
        cv2.imwrite(str(folder / f"{number}.png"), generator.normal(128 + stripes, 20, (48, 48)).astype(np.uint8))
        label, split = "well" if patient % 5 else "ill", ["train", "val", "train", "test"][patient % 4]
        rows.append((f"{number}.png", label, split, f"MRN{patient:04}", ["north", "<b>south</b>"][patient % 3 == 0]))
    pd.DataFrame(rows, columns=["path", "label", "split", "patient", "site"]).to_csv(folder / "list.csv", index=False)
    return folder / "list.csv"
