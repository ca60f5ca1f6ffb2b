"""Exact nearest-word search on 7-bit descriptors, with the processor's 8-bit dot-product instructions.

Most of a run is spent here. Numba's vectoriser does not find these instructions, so the innermost loop
is spelled out as a Numba intrinsic. Each vector lane holds one descriptor, which keeps the running best
word in registers: no matrix of distances is ever written. Other processors use `nearest.py`'s float
product, which gives the very same answers.
"""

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


def pack(centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centres four bytes to an int32, and their squared norms, padded with words that never win."""
    n_words, length = centres.shape
    padded = np.pad(centres, ((0, -n_words % _WORDS), (0, -length % 4)))
    norms = (padded.astype(np.int32) ** 2).sum(axis=1, dtype=np.int32)
    norms[n_words:] = 2**30
    return padded.view(np.int32), norms


def search(descriptors: np.ndarray, packed: tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Each descriptor's nearest word, the first of equals, and the distance to it."""
    n, length = descriptors.shape
    if length % 4:
        padded = np.zeros((n, length + -length % 4), np.uint8)
        padded[:, :length] = descriptors
        descriptors = padded
    word, distance = np.empty(n, np.uint16), np.empty(n, np.float32)
    _search(np.ascontiguousarray(descriptors).view(np.int32), *packed, word, distance)
    return word, distance


@compiled
def _search(
    descriptors: np.ndarray, words: np.ndarray, norms: np.ndarray, word: np.ndarray, distance: np.ndarray
) -> None:
    n, depth = descriptors.shape
    # Loads that straddle two cache lines are half as fast, so the tile starts on a multiple of 64 bytes.
    space = np.zeros(depth * _TILE + 16, np.int32)
    first = (64 - np.int64(space.ctypes.data) % 64) // 4
    tile = space[first : first + depth * _TILE].reshape(depth, _TILE)
    found = np.empty((2, _TILE), np.int32)
    for start in range(0, n, _TILE):
        count = min(_TILE, n - start)
        for lane in range(count):
            source = descriptors[start + lane]
            for k in range(depth):
                tile[k, lane] = source[k]
        _search_tile(tile, words, norms, found)  # type: ignore[call-arg]
        words_out, distances_out = word[start:], distance[start:]
        for lane in range(count):
            words_out[lane], distances_out[lane] = found[0, lane], np.sqrt(np.float32(found[1, lane]))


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


def _emit_tile_search(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Minimise |c|² − 2x·c over the words c for every lane x, then add |x|²."""
    tile, words, norms, found = (
        context.make_array(kind)(context, builder, value) for kind, value in zip(signature.args, arguments, strict=True)
    )
    n_words, depth = cgutils.unpack_tuple(builder, words.shape)
    index, zero = depth.type, _VECTOR([0] * _LANES)

    def vector_at(array: Any, row: Any, vector: int) -> Any:
        offset = builder.add(builder.mul(row, index(_TILE)), index(vector * _LANES))
        return builder.bitcast(builder.gep(array.data, [offset]), _VECTOR.as_pointer())

    def spread(value: Any) -> Any:
        return builder.shuffle_vector(builder.insert_element(zero, value, _INT(0)), zero, zero)

    def variables(count: int, value: Any) -> list[Any]:
        return [cgutils.alloca_once_value(builder, value) for _ in range(count)]

    def accumulate(total: Any, left: Any, right: Any) -> None:
        builder.store(_add_products(builder, builder.load(total), left, right), total)

    best, best_word = variables(_VECTORS, _VECTOR([2**31 - 1] * _LANES)), variables(_VECTORS, zero)
    with cgutils.for_range_slice(builder, index(0), n_words, index(_WORDS)) as (first_word, _):
        numbers = [builder.add(first_word, index(offset)) for offset in range(_WORDS)]
        products = [variables(_VECTORS, zero) for _ in numbers]
        with cgutils.for_range(builder, depth) as loop:
            lanes = [builder.load(vector_at(tile, loop.index, vector), align=4) for vector in range(_VECTORS)]
            for number, totals in zip(numbers, products, strict=True):
                part = spread(
                    builder.load(builder.gep(words.data, [builder.add(builder.mul(number, depth), loop.index)]))
                )
                for total, descriptors in zip(totals, lanes, strict=True):
                    accumulate(total, descriptors, part)
        for number, totals in zip(numbers, products, strict=True):
            norm, word = spread(builder.load(builder.gep(norms.data, [number]))), spread(builder.trunc(number, _INT))
            for total, lowest, winner in zip(totals, best, best_word, strict=True):
                score = builder.sub(norm, builder.add(builder.load(total), builder.load(total)))
                better = builder.icmp_signed("<", score, builder.load(lowest))
                builder.store(builder.select(better, score, builder.load(lowest)), lowest)
                builder.store(builder.select(better, word, builder.load(winner)), winner)
    with cgutils.for_range(builder, depth) as loop:
        for vector, lowest in enumerate(best):
            descriptors = builder.load(vector_at(tile, loop.index, vector), align=4)
            accumulate(lowest, descriptors, descriptors)
    for row, results in enumerate((best_word, best)):
        for vector, result in enumerate(results):
            builder.store(builder.load(result), vector_at(found, index(row), vector), align=4)
    return context.get_dummy_value()


@intrinsic
def _search_tile(typing_context: Any, tile: Any, words: Any, norms: Any, found: Any) -> Any:
    """Write each lane's nearest word to found[0] and its squared distance to found[1]."""
    return types.void(tile, words, norms, found), _emit_tile_search
