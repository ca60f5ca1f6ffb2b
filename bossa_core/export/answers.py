"""A model's answers for new files as a table, for `predict --csv` and the Search page."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from bossa_core.datasets.dataset import Image
from bossa_core.models.model import Answer


def answers_table(answers: Mapping[str, Answer], classes: Sequence[str], images: Sequence[Image] = ()) -> pd.DataFrame:
    """A row per file. It has the column `label` only if some of the `images` came with a class, as from a manifest."""
    rows, labels = answers.values(), {image.name: image.label for image in images}
    given = {"label": [labels.get(name, "") for name in answers]} if any(labels.values()) else {}
    return pd.DataFrame(
        {
            "path": list(answers),
            **given,
            "predicted": [answer.label for answer in rows],
            "probability": np.array([answer.probability for answer in rows], float),
            "unsure": [answer.unsure for answer in rows],
            "reason": [answer.reason or "" for answer in rows],
            **{
                f"p_{name}": np.array([(each.probabilities or {}).get(name) for each in rows], float)
                for name in classes
            },
        }
    )
