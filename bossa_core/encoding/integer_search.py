"""Exact nearest-word search on 7-bit descriptors, with the processor's 8-bit dot-product instructions.

Most of a run is spent here. Numba's vectoriser does not find these instructions, so the innermost loop
is spelled out as a Numba intrinsic. Each vector lane holds one descriptor, and keeps its own best
words so far: no matrix of distances is ever written. Other processors use `nearest.py`'s float
product, which gives the very same answers.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

from bossa_core.compiled import compiled

_CHOSEN = config.CPU_FEATURES  # type: ignore[attr-defined]
_FEATURES = (get_host_cpu_features() if _CHOSEN is None else _CHOSEN).split(",")
INSTRUCTIONS = next((name for name in ("avx512vnni", "avxvnni", "avx2") if f"+{name}" in _FEATURES), None)
# A tile of VECTORS × LANES descriptors meets WORDS words at a time, which just fills the vector registers.
_LANES, _VECTORS = (16, 4) if INSTRUCTIONS == "avx512vnni" else (8, 2)
_WORDS = 4
_TILE = _LANES * _VECTORS
_INT = ir.IntType(32)
_VECTOR = ir.VectorType(_INT, _LANES)
_ZERO = _VECTOR([0] * _LANES)


def pack(centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centres four bytes to an int32, and their squared norms, padded with words that never win."""
    n_words, length = centres.shape
    padded = np.pad(centres, ((0, -n_words % _WORDS), (0, -length % 4)))
    norms = (padded.astype(np.int32) ** 2).sum(axis=1, dtype=np.int32)
    norms[n_words:] = 2**30
    return padded.view(np.int32), norms


def search(
    descriptors: np.ndarray, packed: tuple[np.ndarray, np.ndarray], word: np.ndarray, distance: np.ndarray
) -> None:
    """Fill in each descriptor's nearest words, the first of equals first, and its distances to them."""
    n, length = descriptors.shape
    if length % 4:
        padded = np.zeros((n, length + -length % 4), np.uint8)
        padded[:, :length] = descriptors
        descriptors = padded
    _search(np.ascontiguousarray(descriptors).view(np.int32), *packed, word, distance)


@compiled
def _search(
    descriptors: np.ndarray, words: np.ndarray, norms: np.ndarray, word: np.ndarray, distance: np.ndarray
) -> None:
    (n, depth), neighbours = descriptors.shape, word.shape[1]
    # Loads that straddle two cache lines are half as fast, so the buffers start on a multiple of 64 bytes.
    space = np.zeros((depth + 2 * neighbours) * _TILE + 16, np.int32)
    first = (64 - np.int64(space.ctypes.data) % 64) // 4
    rows = space[first : first + (depth + 2 * neighbours) * _TILE].reshape(-1, _TILE)
    tile, nearest, squared = rows[:depth], rows[depth : depth + neighbours], rows[depth + neighbours :]
    for start in range(0, n, _TILE):
        count = min(_TILE, n - start)
        for lane in range(count):
            source = descriptors[start + lane]
            for k in range(depth):
                tile[k, lane] = source[k]
        squared[:] = 2**31 - 1
        _search_tile(tile, words, norms, nearest, squared)  # type: ignore[call-arg]
        words_out, distances_out = word[start:], distance[start:]
        for rank in range(neighbours):
            for lane in range(count):
                words_out[lane, rank] = nearest[rank, lane]
                distances_out[lane, rank] = np.sqrt(np.float32(squared[rank, lane]))


def _add_products(builder: Any, total: Any, left: Any, right: Any) -> Any:
    """In each lane, add the four products of `left`'s and `right`'s bytes to `total`."""

    def call(name: str, result: Any, *arguments: Any) -> Any:
        signature = ir.FunctionType(result, [argument.type for argument in arguments])
        return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"llvm.x86.{name}"), arguments)

    if INSTRUCTIONS != "avx2":
        return call(f"avx512.vpdpbusd.{32 * _LANES}", _VECTOR, total, left, right)
    # These 16-bit sums of pairs cannot saturate, because no value passes 127.
    as_bytes, shorts = ir.VectorType(ir.IntType(8), 32), ir.VectorType(ir.IntType(16), 16)
    pairs = call("avx2.pmadd.ub.sw", shorts, builder.bitcast(left, as_bytes), builder.bitcast(right, as_bytes))
    return builder.add(total, call("avx2.pmadd.wd", _VECTOR, pairs, shorts([1] * 16)))


class _TileSearch:
    """Writes the instructions that rank the words c by |x|² + |c|² − 2x·c for every lane x of a tile."""

    def __init__(self, builder: Any, tile: Any, words: Any, norms: Any, nearest: Any, squared: Any) -> None:
        self.builder, self.tile, self.words, self.nearest, self.squared = builder, tile, words, nearest, squared
        n_words, self.depth = cgutils.unpack_tuple(builder, words.shape)
        self.index = index = self.depth.type
        own_norms = self.products(lambda k, lanes: [lanes])[0]
        with cgutils.for_range_slice(builder, index(0), n_words, index(_WORDS)) as (first, _):
            numbers = [builder.add(first, index(offset)) for offset in range(_WORDS)]
            products = self.products(lambda k, lanes: [[self.word_part(number, k)] * _VECTORS for number in numbers])
            for vector, own_norm in enumerate(own_norms):
                candidates = []
                for number, totals in zip(numbers, products, strict=True):
                    both = builder.add(own_norm, self.spread(builder.load(builder.gep(norms.data, [number]))))
                    score = builder.sub(both, builder.add(totals[vector], totals[vector]))
                    candidates.append((score, self.spread(builder.trunc(number, _INT))))
                self.insert(candidates, vector)

    def products(self, others: Callable[[Any, list[Any]], list[list[Any]]]) -> list[list[Any]]:
        """The dot products of the tile's vectors with each set of vectors that `others` gives, four bytes at a time."""
        builder = self.builder
        totals = [[cgutils.alloca_once_value(builder, _ZERO) for _ in range(_VECTORS)] for _ in range(_WORDS)]
        with cgutils.for_range(builder, self.depth) as loop:
            lanes = [builder.load(self.address(self.tile, loop.index, vector)) for vector in range(_VECTORS)]
            for sums, parts in zip(totals, others(loop.index, lanes), strict=False):
                for total, left, right in zip(sums, lanes, parts, strict=True):
                    builder.store(_add_products(builder, builder.load(total), left, right), total)
        return [[builder.load(total) for total in sums] for sums in totals]

    def insert(self, candidates: list[tuple[Any, Any]], vector: int) -> None:
        """Insertion sort in every lane at once: from its rank on, a candidate pushes each holder down by one."""
        builder = self.builder
        carried = [[cgutils.alloca_once_value(builder, value) for value in candidate] for candidate in candidates]
        with cgutils.for_range(builder, builder.extract_value(self.nearest.shape, 0)) as rank:
            places = [self.address(array, rank.index, vector) for array in (self.squared, self.nearest)]
            holder = [builder.load(place) for place in places]
            for (score, _), carry in zip(candidates, carried, strict=True):
                better = builder.icmp_signed("<", score, holder[0])
                for field, variable in enumerate(carry):
                    arriving = builder.load(variable)
                    builder.store(builder.select(better, holder[field], arriving), variable)
                    holder[field] = builder.select(better, arriving, holder[field])
            for value, place in zip(holder, places, strict=True):
                builder.store(value, place)

    def word_part(self, number: Any, k: Any) -> Any:
        offset = self.builder.add(self.builder.mul(number, self.depth), k)
        return self.spread(self.builder.load(self.builder.gep(self.words.data, [offset])))

    def address(self, array: Any, row: Any, vector: int) -> Any:
        offset = self.builder.add(self.builder.mul(row, self.index(_TILE)), self.index(vector * _LANES))
        return self.builder.bitcast(self.builder.gep(array.data, [offset]), _VECTOR.as_pointer())

    def spread(self, value: Any) -> Any:
        return self.builder.shuffle_vector(self.builder.insert_element(_ZERO, value, _INT(0)), _ZERO, _ZERO)


@intrinsic
def _search_tile(typing_context: Any, tile: Any, words: Any, norms: Any, nearest: Any, squared: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(signature.args, values, strict=True)
        _TileSearch(builder, *(context.make_array(kind)(context, builder, value) for kind, value in pairs))
        return context.get_dummy_value()

    return types.void(tile, words, norms, nearest, squared), emit
