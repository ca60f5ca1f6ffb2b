"""Match the files of features that a sweep uses with its dataset."""

from collections.abc import Iterable
from dataclasses import replace

from bossa_core.datasets.dataset import Caution, Dataset
from bossa_core.errors import InputError
from bossa_core.experiments.config import Config


def check_sources(dataset: Dataset, configs: Iterable[Config]) -> Dataset:
    """The dataset, with a caution for surplus rows. Raises InputError, naming them, if rows are missing."""
    sources = {channel.extractor.method.source: None for config in configs for channel in config.channels}
    for source in (source for source in sources if source and not source.reads_pixels):
        if dataset.is_video:
            raise InputError("A file of features has one entry per file, so it cannot describe a video's key frames.")
        used = dict.fromkeys(image.name for image in dataset.images)
        if surplus := source.unmatched(used, {*used, *(file.path for file in dataset.skipped)}):
            caution = Caution("The file of features has rows for files that are not used", surplus)
            dataset = replace(dataset, cautions=(*dataset.cautions, caution))
    return dataset
