"""The poolings on offer. Entries name their code and do not import it, so that help and pages open quickly."""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

_HERE = "bossa_core.encoding"
KMEANS = f"{_HERE}.vocabulary:learn_words"
NEAREST = f"{_HERE}.nearest:assign"


@dataclass(frozen=True)
class Pooling:
    """Three steps. Each is a function or its "module:function" name, and is given the settings that it names.

    learn(sample, seed, ...) -> Codebook, from blocks of training descriptors
    code(descriptors, codebook, ...) -> a dict of arrays, for one image
    pool(codes, region, n_regions, codebook, ...) -> blocks, each of shape (n_regions, length)
    """

    label: str
    help: str
    pool: str | Callable[..., Any]
    code: str | Callable[..., Any] = NEAREST
    learn: str | Callable[..., Any] | None = KMEANS
    # The settings that apply beyond words, sample and pyramid, with their defaults.
    settings: Mapping[str, Any] = field(default_factory=dict)
    kernel: str = "chi2"
    signed: bool = False
    words: int = 512
    # About how many values the signature has per word, given the descriptor's length and the settings.
    values_per_word: Callable[[int, Mapping[str, Any]], int] = lambda length, settings: 1
    edition: str = ""  # Keeps apart what was computed with different code of the user's own.


_SOFT = {"neighbours": 5, "softness": 0.25}

POOLINGS: dict[str, Pooling] = {
    "bow": Pooling("BoW", "How often each word is the nearest.", f"{_HERE}.bow:pool_bow"),
    "bossa": Pooling(
        "BOSSA",
        "BoW, plus a histogram of the distances around each word.",
        f"{_HERE}.bossa:pool_bossa",
        settings={"bins": 6, "radius": 2.0, "inner_radius": 0.0, "neighbours": 1, "counts": "balanced", "power": 1.0},
        values_per_word=lambda length, settings: settings["bins"] + 1,
    ),
    "soft": Pooling(
        "Soft, sum", "Each descriptor is shared among its nearest words.", f"{_HERE}.soft:pool_sum", settings=_SOFT
    ),
    "soft-max": Pooling(
        "Soft, max",
        "Each word's largest share of any descriptor.",
        f"{_HERE}.soft:pool_max",
        settings=_SOFT,
        kernel="linear",
    ),
    "llc": Pooling(
        "LLC",
        "Locality-constrained linear coding, with max pooling.",
        f"{_HERE}.llc:pool_llc",
        settings={"neighbours": 5},
        kernel="linear",
    ),
    "vlad": Pooling(
        "VLAD",
        "The summed offsets of descriptors from their nearest words.",
        f"{_HERE}.vlad:pool_vlad",
        code=f"{_HERE}.vlad:code_vlad",
        settings={"power": 0.5},
        kernel="linear",
        signed=True,
        words=128,
        values_per_word=lambda length, settings: length,
    ),
    "fisher": Pooling(
        "Fisher",
        "Improved Fisher vectors of a Gaussian mixture, after PCA.",
        f"{_HERE}.fisher:pool_fisher",
        code=f"{_HERE}.mixture:posteriors",
        learn=f"{_HERE}.mixture:learn_mixture",
        settings={"pca": 64, "power": 0.5},
        kernel="linear",
        signed=True,
        words=128,
        values_per_word=lambda length, settings: 2 * min(length, settings["pca"]),
    ),
    "mean": Pooling(
        "Mean",
        "The mean descriptor, with no vocabulary.",
        f"{_HERE}.mean:pool_mean",
        code=f"{_HERE}.mean:keep",
        learn=None,
        kernel="linear",
        signed=True,
        values_per_word=lambda length, settings: length,
    ),
}


def is_users_own(step: str | Callable[..., Any] | None) -> bool:
    return step is not None and not (isinstance(step, str) and step.startswith(f"{_HERE}."))


def renew_own_poolings() -> None:
    """A user's function, or anything it reads, may have changed since it last ran, so nothing of it is reused."""
    for name, entry in POOLINGS.items():
        if any(map(is_users_own, (entry.learn, entry.code, entry.pool))):
            POOLINGS[name] = replace(entry, edition=secrets.token_hex(8))
