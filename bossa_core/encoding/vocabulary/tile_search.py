"""The innermost loops of `integer_search.py`, as Numba intrinsics: its vectoriser does not find these instructions.

Each vector lane holds four bytes of one word, and meets the same four bytes of a descriptor, spread over all lanes.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from bossa_core.compiled import FEATURES

# A tile is ROWS descriptors by a block of _VECTORS × _LANES words, whose sums just fill the vector registers.
_TILES = {"avx512vnni": (8, 2, 16), "avxvnni": (6, 2, 8), "avx2": (4, 2, 8), "dotprod": (5, 4, 4), None: (4, 2, 4)}
INSTRUCTIONS = next((name for name in _TILES if name in FEATURES), None)
ROWS, _VECTORS, _LANES = _TILES[INSTRUCTIONS]
BLOCK = _VECTORS * _LANES
_HAS_DOT_PRODUCT = INSTRUCTIONS not in ("avx2", None)
_INT = ir.IntType(32)
_VECTOR, _SHORTS, _BYTES = (ir.VectorType(ir.IntType(32 // parts), _LANES * parts) for parts in (1, 2, 4))
_ZERO, _LARGEST = _VECTOR([0] * _LANES), _VECTOR([2**31 - 1] * _LANES)


@intrinsic
def multiply_tile(
    typing: Any, descriptors: Any, picks: Any, blocks: Any, first: Any, last: Any, limits: Any, square: Any, out: Any
) -> Any:
    """Write the dot products of `descriptors[picks[:ROWS]]` with the words of `blocks[first:last]` to `out`.

    Where `square < limits[block]`, the caller vouches that each half of a product fits 16 unsigned bits. A half is
    over the first two bytes of every four, or over the last two. The next ROWS of `picks` are fetched ahead.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        writer = _Writer(context, builder)
        descriptors, picks, blocks, first, last, limits, square, out = map(
            writer.opened, signature.args, values, strict=True
        )
        depth, zero = builder.extract_value(descriptors.shape, 1), writer.index(0)
        numbers = [builder.load(writer.address(picks, writer.index(row))) for row in range(2 * ROWS)]
        rows = [writer.address(descriptors, number, zero) for number in numbers]
        writer.prefetch(rows[ROWS:], depth)
        with cgutils.for_range(builder, last, first) as loop:
            words = writer.address(blocks, loop.index, zero, zero)
            column = builder.mul(builder.sub(loop.index, first), writer.index(BLOCK))

            def write(add: Callable[..., Any], finish: Callable[[Any], Any] = lambda total: total) -> None:
                for (row, vector), total in writer.sums(rows[:ROWS], words, depth, add).items():
                    place = writer.vector_at(writer.address(out, writer.index(row), column), vector)
                    builder.store(finish(builder.load(total)), place, align=4)

            if _HAS_DOT_PRODUCT:
                write(writer.add_dot_products)
            else:
                fits = builder.icmp_signed("<", square, builder.load(writer.address(limits, loop.index)))
                with builder.if_else(fits) as (then, otherwise):
                    with then:
                        write(writer.add_narrow, writer.joined_halves)
                    with otherwise:
                        write(writer.add_wide)

    return types.void(descriptors, picks, blocks, first, last, limits, square, out), emit


@intrinsic
def first_smallest(typing: Any, products: Any, row: Any, norms: Any, start: Any, count: Any) -> Any:
    """The first i below `count` with the smallest `norms[start + i] − 2 products[row, i]`, and that value."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        writer = _Writer(context, builder)
        products, row, norms, start, count = map(writer.opened, signature.args, values, strict=True)
        smallest, places = (cgutils.alloca_once_value(builder, value) for value in (_LARGEST, _ZERO))
        current = cgutils.alloca_once_value(builder, _VECTOR(list(range(_LANES))))
        with cgutils.for_range_slice(builder, writer.index(0), count, writer.index(BLOCK)) as (i, _):
            for vector in range(_VECTORS):
                product = writer.load(writer.address(products, row, i), vector)
                norm = writer.load(writer.address(norms, builder.add(start, i)), vector)
                value = builder.sub(norm, builder.add(product, product))
                best, place = builder.load(smallest), builder.load(current)
                is_smaller = builder.icmp_signed("<", value, best)
                builder.store(builder.select(is_smaller, value, best), smallest)
                builder.store(builder.select(is_smaller, place, builder.load(places)), places)
                builder.store(builder.add(place, writer.spread(_INT(_LANES))), current)
        least = writer.least(lanes := builder.load(smallest))
        is_least = builder.icmp_signed("==", lanes, writer.spread(least))
        first = writer.least(builder.select(is_least, builder.load(places), _LARGEST))
        return context.make_tuple(builder, signature.return_type, [first, least])

    return types.UniTuple(types.int32, 2)(products, row, norms, start, count), emit


class _Writer:
    """Writes LLVM's instructions. Descriptors' bytes lie in 0..127, and words' bytes are signed."""

    def __init__(self, context: Any, builder: Any) -> None:
        self.context, self.builder, self.index = context, builder, cgutils.intp_t

    def sums(self, rows: list[Any], block: Any, depth: Any, add: Callable[..., Any]) -> dict[tuple[int, int], Any]:
        """A variable for each row and vector of the tile, with `add` applied all along the descriptors."""
        builder = self.builder
        totals = {(row, v): cgutils.alloca_once_value(builder, _ZERO) for row in range(ROWS) for v in range(_VECTORS)}
        with cgutils.for_range(builder, depth) as loop:
            start = builder.gep(block, [builder.mul(loop.index, self.index(BLOCK))])
            words = [self.load(start, vector) for vector in range(_VECTORS)]
            values = [self.spread(builder.load(builder.gep(row, [loop.index]))) for row in rows]
            for (row, vector), total in totals.items():
                builder.store(add(builder.load(total), values[row], words[vector]), total)
        return totals

    def prefetch(self, rows: list[Any], depth: Any) -> None:
        """A cell's descriptors lie scattered, so the processor cannot foresee them."""
        with cgutils.for_range_slice(self.builder, self.index(0), depth, self.index(16)) as (k, _):
            for row in rows:
                self.call("prefetch.p0", ir.VoidType(), self.builder.gep(row, [k]), _INT(0), _INT(3), _INT(1))

    def add_dot_products(self, total: Any, values: Any, words: Any) -> Any:
        """In each lane, add the four products to `total`, in one instruction."""
        if INSTRUCTIONS == "dotprod":
            as_bytes = (self.builder.bitcast(each, _BYTES) for each in (values, words))
            return self.call("aarch64.neon.sdot.v4i32.v16i8", _VECTOR, total, *as_bytes)
        return self.call(f"x86.avx512.vpdpbusd.{32 * _LANES}", _VECTOR, total, values, words)

    def add_wide(self, total: Any, values: Any, words: Any) -> Any:
        """The same, by way of the sums of pairs."""
        builder, pairs = self.builder, self.pairs(values, words)
        if INSTRUCTIONS == "avx2":
            return builder.add(total, self.call("x86.avx2.pmadd.wd", _VECTOR, pairs, _SHORTS([1] * _SHORTS.count)))
        return builder.add(total, builder.add(*self.halves(pairs, _VECTOR, builder.ashr)))

    def add_narrow(self, total: Any, values: Any, words: Any) -> Any:
        """Keep two 16-bit sums in each lane, which saves the instruction that widens the pairs."""
        cast = self.builder.bitcast
        return cast(self.builder.add(cast(total, _SHORTS), self.pairs(values, words)), _VECTOR)

    def joined_halves(self, total: Any) -> Any:
        return self.builder.add(*self.halves(total, _VECTOR, self.builder.lshr))

    def pairs(self, values: Any, words: Any) -> Any:
        """The 16-bit sums of neighbouring products. They cannot overflow, because no value passes 127."""
        builder = self.builder
        if INSTRUCTIONS == "avx2":
            return self.call("x86.avx2.pmadd.ub.sw", _SHORTS, *(builder.bitcast(x, _BYTES) for x in (values, words)))
        factors = self.halves(values, _SHORTS, builder.lshr), self.halves(words, _SHORTS, builder.ashr)
        return builder.add(*map(builder.mul, *factors, strict=True))

    def halves(self, vector: Any, kind: Any, shift_right: Any) -> tuple[Any, Any]:
        """The low and the high half of each of the vector's elements, read as `kind`."""
        vector, half = self.builder.bitcast(vector, kind), kind([kind.element.width // 2] * kind.count)
        return shift_right(self.builder.shl(vector, half), half), shift_right(vector, half)

    def least(self, vector: Any) -> Any:
        return self.call(f"vector.reduce.smin.v{_LANES}i32", _INT, vector)

    def call(self, name: str, result: Any, *arguments: Any) -> Any:
        signature = ir.FunctionType(result, [argument.type for argument in arguments])
        return self.builder.call(
            cgutils.get_or_insert_function(self.builder.module, signature, f"llvm.{name}"), arguments
        )

    def opened(self, kind: Any, value: Any) -> Any:
        """An argument, with an array's fields laid open and an integer as an index."""
        if isinstance(kind, types.Array):
            assert kind.layout == "C"
            return self.context.make_array(kind)(self.context, self.builder, value)
        return self.context.cast(self.builder, value, kind, types.intp) if isinstance(kind, types.Integer) else value

    def address(self, array: Any, *indices: Any) -> Any:
        builder, offset = self.builder, indices[0]
        for axis, index in enumerate(indices[1:], 1):
            offset = builder.add(builder.mul(offset, builder.extract_value(array.shape, axis)), index)
        return builder.gep(array.data, [offset])

    def vector_at(self, start: Any, vector: int) -> Any:
        return self.builder.bitcast(self.builder.gep(start, [self.index(vector * _LANES)]), _VECTOR.as_pointer())

    def load(self, start: Any, vector: int) -> Any:
        return self.builder.load(self.vector_at(start, vector), align=4)

    def spread(self, value: Any) -> Any:
        return self.builder.shuffle_vector(self.builder.insert_element(_ZERO, value, _INT(0)), _ZERO, _ZERO)
