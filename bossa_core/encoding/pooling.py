"""How a pooling declares itself."""

import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from bossa_core.encoding.vocabulary.kmeans import WORDS, learn_words
from bossa_core.encoding.vocabulary.nearest import assign
from bossa_core.encoding.vocabulary.sampling import SAMPLE
from bossa_core.encoding.vocabulary.shortlists import SEARCH
from bossa_core.parameter import Parameter, declared


@dataclass(frozen=True, eq=False)
class Pooling:
    """A way to turn an image's descriptors into one signature. Add it to `POOLINGS` to use it.

    Each of its three steps is also given the settings that it names as keyword-only parameters.

    Parameters
    ----------
    label, help : str
        Its name in charts, and one sentence on what it does.
    pool : callable
        `pool(codes, region, n_regions, codebook)` returns a list of blocks, each of shape (n_regions, length).
        `region`, of shape (n_descriptors,), numbers the image or pyramid region that each descriptor lies in.
    code : callable, optional
        `code(descriptors, codebook)` returns one image's codes as a dict of arrays. By default these are `word` and
        `distance`, of shape (n_descriptors, neighbours).
    learn : callable or None, optional
        `learn(sample, seed)` returns a codebook from blocks of training descriptors. By default k-means.
    settings : dict, optional
        Its own parameters by name, each a `Parameter` or just its default. They can be swept like any other.
    kernel : str, default="chi2"
        The default kernel.
    signed : bool, default=False
        Whether signatures can be negative, which rules out the kernels for histograms.
    words : int, default=512
        The default size of the vocabulary.
    values_per_word : callable, optional
        The signature's length per word, given the descriptors' length and the settings. For estimates only.
    objection : callable, optional
        Given the settings, returns why they cannot work, or None.
    version : int or str, default=1
        Raise it when the output changes. It is part of cache keys and result ids.
    sums : pair of callables, optional
        Only makes maps of evidence faster, where `pool` is one block `normalise(add(...))`. `add` takes
        `pool`'s four arguments, and returns sums over each region's descriptors, of shape (n_regions, length).

    Examples
    --------
    >>> import numpy as np
    >>> from bossa_core import POOLINGS, Pooler, Pooling
    >>> def pool(codes, region, n_regions, codebook, *, cap):
    ...     counts = np.zeros((n_regions, len(codebook.centres)))
    ...     np.add.at(counts, (region, codes["word"][:, 0]), 1)
    ...     return [np.minimum(counts, cap)]
    >>> POOLINGS["capped"] = Pooling("Capped", "Counts, up to a cap.", pool, settings={"cap": 5})
    >>> Pooler("capped", words=2, cap=3).fit_transform([np.arange(20.0)[:, None]])
    array([[3., 3.]], dtype=float32)
    >>> del POOLINGS["capped"]
    """

    label: str
    help: str
    pool: Callable[..., Any]
    code: Callable[..., Any] = assign
    learn: Callable[..., Any] | None = learn_words
    settings: Mapping[str, Any] = field(default_factory=dict)
    kernel: str = "chi2"
    signed: bool = False
    words: int = 512
    values_per_word: Callable[[int, Mapping[str, Any]], int] = lambda length, settings: 1
    objection: Callable[[Mapping[str, Any]], str | None] = lambda settings: None
    version: int | str = 1
    sums: tuple[Callable[..., Any], Callable[..., Any]] | None = None

    @functools.cached_property
    def parameters(self) -> dict[str, Parameter]:
        vocabulary = {"words": replace(WORDS, default=self.words), "sample": SAMPLE} if self.learn else {}
        if self.learn and "search" in inspect.signature(self.learn).parameters:
            vocabulary["search"] = SEARCH
        return vocabulary | declared(self.settings)
