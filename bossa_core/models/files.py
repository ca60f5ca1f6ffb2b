"""A model as one versioned file: NumPy arrays and a JSON header in a zip, with no pickle.

A training file's name may be a patient's id. So the names stay in this machine's data folder unless asked for.
The fingerprints that find near copies of its training images always stay there.
"""

import contextlib
import json
import os
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from pydantic import TypeAdapter

from bossa_core.channel import FittedChannel
from bossa_core.classify.classifier import Classifier
from bossa_core.datasets.copies.fingerprints import VERSION
from bossa_core.datasets.dataset import GreyScale
from bossa_core.encoding.vocabulary.codebook import Codebook
from bossa_core.errors import InputError, check_type
from bossa_core.evaluation.predictions import Predictions
from bossa_core.evaluation.thresholds import OperatingPoint
from bossa_core.experiments.config import Config
from bossa_core.experiments.plugins import load_plugins, require_plugins
from bossa_core.models.appearance import KnownLooks
from bossa_core.models.model import Model, ModelChannel, no_predictions
from bossa_core.results.migrations import upgraded
from bossa_core.results.records import FORMAT
from bossa_core.results.store import path_of
from bossa_core.storage.files import array_to_json, json_to_array, pack_arrays, unpack_arrays, write_atomically
from bossa_core.storage.outputs import MODEL

_VALIDATION = ("scores", "labels", "items")
_HEADER = (
    "dataset",
    "trained_on",
    "max_side",
    "validation_accuracy",
    "validation_score",
    "classes",
    "names_id",
    "frames",
    "scales",
)
_SCALES: TypeAdapter[tuple[GreyScale, ...] | None] = TypeAdapter(
    tuple[GreyScale, ...] | None, config={"allow_inf_nan": False}
)


def save_model(model: Model, path: str | os.PathLike[str], *, names: bool = False) -> None:
    """Write a model to one file.

    Parameters
    ----------
    model : Model
        From `train` or `load_model`.
    path : str or path-like
        The file to write, such as "flowers.bossa". It may replace only an earlier model.
    names : bool, default=False
        Whether the file holds the training files' names, for search on other machines.

    Examples
    --------
    >>> from bossa_core import save_model, train
    >>> save_model(train("tiles", limit=120, level=1, words=8), "tiles.bossa")
    """
    check_type("model", model, Model, "what `train` or `load_model` returns")
    check_type("path", path, str | os.PathLike, "a file's path")
    MODEL.write(Path(path), export_model(model, names=names))


def export_model(model: Model, *, names: bool = False) -> bytes:
    """The content of the model's file. Names that are left out of it are kept on this machine."""
    if names and not model.names:
        raise InputError("This model came without its training files' names, so it cannot be saved with them.")
    with contextlib.suppress(InputError):  # A read-only home must not cost the model. Its answers say what it lacks.
        if model.names and not names:
            write_atomically(path_of("names", model.names_id), json.dumps(model.names).encode(), private=True)
        if model.fingerprints:
            records = np.stack([np.frombuffer(each, np.uint8) for each in model.fingerprints])
            write_atomically(
                path_of("names", model.names_id, ".npz"), pack_arrays({str(VERSION): records}), private=True
            )
    header = {name: getattr(model, name) for name in _HEADER} | {
        "format": FORMAT,
        "names": model.names if names else [],
        "config": model.config.record(paths=True),
        "plugins": model.config.plugins(),
        "c": model.classifier.c,
        **model.point._asdict(),
        "networks": [channel.network for channel in model.channels],
    }
    arrays = {"json": json_to_array(header), "labels": model.labels, "digests": model.digests}
    arrays |= {"coefficients": model.classifier.coefficients, "biases": model.classifier.biases}
    arrays |= {f"validation.{name}": getattr(model.validation, name) for name in _VALIDATION}
    arrays |= {f"looks.{name}": array for name, array in model.looks._asdict().items()} if model.looks else {}
    for number, channel in enumerate(model.channels):
        arrays[f"{number}.weights"] = channel.weights
        arrays |= {f"{number}.block.{index}": block for index, block in enumerate(channel.blocks)}
        arrays |= {f"{number}.codebook.{name}": array for name, array in channel.fitted.codebook.arrays.items()}
    return pack_arrays(arrays)


def load_model(path: str | Path) -> Model:
    """Read a model from its file. Nothing in the file is run as code.

    Parameters
    ----------
    path : str or path-like
        A file from `save_model`, `bossa-lab train` or the Search page.

    Returns
    -------
    Model

    Raises
    ------
    InputError
        If the file is missing, damaged or no model, or a later release wrote it.

    Examples
    --------
    >>> from bossa_core import load_model, save_model, train
    >>> save_model(train("tiles", limit=120, level=1, words=8), "tiles.bossa")
    >>> load_model("tiles.bossa").labels.shape
    (120,)
    """
    check_type("path", path, str | os.PathLike, "a model file's path")
    path = Path(path)
    try:
        arrays = unpack_arrays(path)
        header = upgraded("model", array_to_json(arrays["json"]), path.name)
        load_plugins()
        require_plugins(header.get("plugins", {}), path.name)
        config, channels = Config.from_record(header["config"]), []
        for number, (channel, network) in enumerate(zip(config.channels, header["networks"], strict=True)):
            prefix, weights = f"{number}.codebook.", arrays[f"{number}.weights"]
            codebook = Codebook({name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)})
            blocks = [arrays[f"{number}.block.{index}"] for index in range(len(weights))]
            channels.append(ModelChannel(FittedChannel(channel, codebook), blocks, weights, network))
        fields: dict[str, Any] = {name: header[name] for name in _HEADER}
        fields["scales"] = _SCALES.validate_python(header["scales"])
        fields["names"] = header["names"] or _kept_names(header["names_id"])
        validation: list[Any] = [arrays[key] for name in _VALIDATION if (key := f"validation.{name}") in arrays]
        fields["validation"] = Predictions(*validation) if validation else no_predictions(len(header["classes"]))
        looks = [arrays[key] for name in KnownLooks._fields if (key := f"looks.{name}") in arrays]
        fields["looks"], fields["point"] = KnownLooks(*looks) if looks else None, OperatingPoint.of(header)
        fields["digests"] = arrays.get("digests", np.empty(0, np.uint64))
        fields["fingerprints"] = _kept_fingerprints(header["names_id"])
        classifier = Classifier(header["c"], arrays["coefficients"], arrays["biases"])
        return Model(config=config, classifier=classifier, labels=arrays["labels"], channels=channels, **fields)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
        raise InputError(
            f"{path.name} is not a BOSSA Lab model, or is damaged, or needs a pooling that is not installed."
        ) from error


def _kept_names(identifier: str) -> list[str]:
    try:
        return json.loads(path_of("names", identifier).read_bytes())
    except OSError, ValueError:
        return []


def _kept_fingerprints(identifier: str) -> list[bytes]:
    try:
        return list(map(bytes, unpack_arrays(path_of("names", identifier, ".npz"))[str(VERSION)]))
    except OSError, ValueError, KeyError, BadZipFile:
        return []
