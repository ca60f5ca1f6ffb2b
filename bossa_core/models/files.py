"""A model as one versioned file: NumPy arrays and a JSON header in a zip, with no pickle."""

from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from bossa_core.encoding.codebook import Codebook
from bossa_core.errors import InputError
from bossa_core.experiments.migrations import upgraded
from bossa_core.experiments.records import FORMAT
from bossa_core.experiments.settings import Config
from bossa_core.models.model import Model, TrainedChannel
from bossa_core.storage.files import array_to_json, json_to_array, pack_arrays, unpack_arrays, write_atomically

_HEADER = ("dataset", "max_side", "c", "validation_accuracy", "classes", "names", "frames")
_ARRAYS = ("labels", "coefficients", "biases")


def save_model(model: Model, path: str | Path) -> None:
    header = {name: getattr(model, name) for name in _HEADER} | {
        "format": FORMAT,
        "config": model.config.model_dump(mode="json"),
        "networks": [channel.network for channel in model.channels],
    }
    arrays = {name: getattr(model, name) for name in _ARRAYS} | {"json": json_to_array(header)}
    for number, channel in enumerate(model.channels):
        arrays[f"{number}.weights"] = channel.weights
        arrays |= {f"{number}.block.{index}": block for index, block in enumerate(channel.blocks)}
        arrays |= {f"{number}.codebook.{name}": array for name, array in channel.codebook.arrays.items()}
    write_atomically(Path(path), pack_arrays(arrays))


def load_model(path: str | Path) -> Model:
    path = Path(path)
    try:
        arrays = unpack_arrays(path)
        header = upgraded("model", array_to_json(arrays["json"]), path.name)
        channels = []
        for number, network in enumerate(header["networks"]):
            prefix, weights = f"{number}.codebook.", arrays[f"{number}.weights"]
            codebook = Codebook(
                {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
            )
            blocks = [arrays[f"{number}.block.{index}"] for index in range(len(weights))]
            channels.append(TrainedChannel(codebook, blocks, weights, network))
        fields: dict[str, Any] = {name: header[name] for name in _HEADER} | {name: arrays[name] for name in _ARRAYS}
        return Model(config=Config(**header["config"]), channels=channels, **fields)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
        raise InputError(
            f"{path.name} is not a BOSSA Lab model, or is damaged, or needs a pooling that is not installed."
        ) from error
