"""How a run differs from the paper that it follows, in data and in method."""

import numpy as np

from bossa_core.evaluation import splits
from bossa_core.experiments.spec import Spec, load_preset
from bossa_core.papers.catalogue import IMAGES, VIDEO, WAVELET, papers
from bossa_core.results.partition import Partition

# The Papers page varies these on purpose, and shows them in its charts.
_STUDIED = ("wavelet", "limit")


def differences(preset_name: str, spec: Spec, partition: Partition) -> list[str]:
    """Sentences on how a run differs from its paper: first in this data and these settings, then in general."""
    paper = papers()[preset_name]
    return [
        f"The paper's data is {paper.data}. Here it is {partition.dataset}: {describe_data(partition)}.",
        *_about_protocol(preset_name, spec, partition),
        *_changed_settings(load_preset(preset_name), spec),
        *paper.differences,
    ]


def describe_data(partition: Partition) -> str:
    """A partition's data in words, such as "80 images of about 96×96 px in 4 classes"."""
    images, classes = len(partition.labels), len(partition.classes)
    if partition.is_video:
        return f"{len(np.unique(partition.items)):,} videos in {classes} classes, with {images:,} key frames"
    width, height = np.median(partition.sizes, axis=0)
    return f"{images:,} images of about {width:.0f}×{height:.0f} px in {classes} classes"


def videos_on_both_sides(partition: Partition) -> int:
    """How many videos have key frames in both the training and the test part of some fold."""
    shared = [
        np.intersect1d(*(partition.items[fold == part] for part in (splits.TRAIN, splits.TEST)))
        for fold in partition.parts
    ]
    return len(np.unique(np.concatenate(shared)))


def _about_protocol(preset_name: str, spec: Spec, partition: Partition) -> list[str]:
    notes = []
    if preset_name == IMAGES and not (partition.parts == splits.VALIDATION).any():
        notes.append(
            f"The paper has a given validation part. This data has none, so the protocol is {partition.protocol}, "
            "and settings are chosen on inner folds of the training images."
        )
    elif preset_name == IMAGES and len(partition.parts) != 3:
        notes.append(f"The paper averages three given splits, and this run has {len(partition.parts)}.")
    if preset_name == VIDEO and not partition.is_video:
        notes.append("This data holds still images, so each counts as a video of one shot and nothing votes.")
    if preset_name == WAVELET and partition.repeats > 1:
        notes.append(f"The paper reports one split. Here each score is the mean of {len(partition.parts)}.")
    if spec.dataset.group == "none":
        notes.append("The split is by image. It mixes patients, or any other groups, which flatters the scores.")
    elif preset_name == WAVELET and len(np.unique(partition.groups)) < len(partition.groups):
        notes.append(
            "The paper splits by image. Here a patient, or any other group, stays on one side, which is harder."
        )
    return notes


def _changed_settings(preset: Spec, spec: Spec) -> list[str]:
    changed = [
        f"{name} = {', '.join(map(str, values))}"
        for name, values in spec.grid.items()
        if values != preset.grid.get(name) and name not in _STUDIED
    ]
    if spec.protocol != preset.protocol:
        changed.append(f"protocol = {spec.protocol}")
    return [f"This run departs from the preset: {'; '.join(changed)}."] if changed else []
