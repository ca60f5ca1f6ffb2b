"""Drawn images match one another as copies do, and must still leave each class enough groups to run."""

import numpy as np
import pytest

from tests.support.sample_files import encoded, load, warning, write_files

ROWS, COLUMNS = np.mgrid[:64, :64]
DRAWINGS = {
    "mirrored gratings": lambda kind, phase: 90 * np.sin((ROWS + (-1) ** kind * COLUMNS) / 3 + phase),
    "checks": lambda kind, phase: 180 * ((ROWS // (8 << kind) + COLUMNS // (8 << kind)) % 2) - 90,
}


@pytest.mark.parametrize("count", [6, 20])
@pytest.mark.parametrize("drawing", DRAWINGS)
def test_matching_drawings_swallow_no_class(tmp_path, drawing, count):
    random = np.random.default_rng(0)

    def file(kind):
        pixels = DRAWINGS[drawing](kind, random.uniform(0, 6)) + random.normal(128, 8, ROWS.shape)
        return encoded(pixels.clip(0, 255).astype(np.uint8))

    dataset = load(
        write_files(tmp_path, {f"{'ab'[kind]}/{n}.png": file(kind) for kind in (0, 1) for n in range(count)})
    )
    assert min(len(set(dataset.groups[:count])), len(set(dataset.groups[count:]))) >= 5
    assert warning(dataset, "look the same")
