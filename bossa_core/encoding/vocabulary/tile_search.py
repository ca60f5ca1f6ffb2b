"""The innermost loop of `integer_search.py`, as a Numba intrinsic: its vectoriser does not find these instructions."""

from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

_CHOSEN_NAME, _CHOSEN_FEATURES = config.CPU_NAME, config.CPU_FEATURES  # type: ignore[attr-defined]
_FEATURES = (get_host_cpu_features() if _CHOSEN_FEATURES is None else _CHOSEN_FEATURES).split(",")
INSTRUCTIONS = next((name for name in ("avx512vnni", "avxvnni", "avx2") if f"+{name}" in _FEATURES), None)
# Winograd's inner product trades half of the multiplications for additions, which pays where adders stand idle:
# x₁c₁ + x₂c₂ = (x₁ + c₂)(x₂ + c₁′) − x₁(x₂ − 128) − c₂c₁′, with c₁′ = c₁ − 128 so that each factor fits a byte.
PAIRED = INSTRUCTIONS == "avx512vnni" and (_CHOSEN_NAME or binding.get_host_cpu_name()) == "znver5"
# A tile of VECTORS × LANES descriptors meets WORDS words at a time, which just fills the vector registers.
_LANES, _VECTORS = (16, 4) if INSTRUCTIONS == "avx512vnni" else (8, 2)
WORDS = 4
TILE = _LANES * _VECTORS
_INT = ir.IntType(32)
_VECTOR, _BYTES = ir.VectorType(_INT, _LANES), ir.VectorType(ir.IntType(8), 4 * _LANES)
_ZERO, _MINUS_128 = _VECTOR([0] * _LANES), _VECTOR([0x80808080] * _LANES)
# Given a place along the descriptor and the tile's vectors there: the sets of vectors to multiply those with.
Others = Callable[[Any, list[Any]], list[list[Any]]]


@intrinsic
def search_tile(typing: Any, tile: Any, words: Any, keys: Any, bits: Any, smallest: Any, own_terms: Any) -> Any:
    """Write each descriptor's `smallest` keys among `words`, and `own_terms`: |x|², which keys leave out."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def opened(kind: Any, value: Any) -> Any:
            return context.make_array(kind)(context, builder, value) if isinstance(kind, types.Array) else value

        tile, words, keys, bits, smallest, own_terms = map(opened, signature.args, values)
        writer = _Writer(builder, tile)
        writer.own_terms(own_terms)
        writer.smallest_keys(words, keys, bits, smallest)
        return context.get_dummy_value()

    return types.void(tile, words, keys, bits, smallest, own_terms), emit


class _Writer:
    def __init__(self, builder: Any, tile: Any) -> None:
        self.builder, self.tile, self.depth = builder, tile, builder.extract_value(tile.shape, 0)
        self.index = self.depth.type

    def own_terms(self, out: Any) -> None:
        """|x|², and when paired also twice the product with a word of zeros."""
        builder, [terms] = self.builder, self.products(lambda k, lanes: [lanes], 1, paired=False)
        if PAIRED:
            zeros = self.products(
                lambda k, lanes: [[builder.select(builder.trunc(k, ir.IntType(1)), _ZERO, _MINUS_128)] * _VECTORS], 1
            )
            terms = [builder.add(term, builder.add(zero, zero)) for term, zero in zip(terms, *zeros, strict=True)]
        for vector, term in enumerate(terms):
            builder.store(term, self.address(out, self.index(0), vector))

    def smallest_keys(self, words: Any, keys: Any, bits: Any, out: Any) -> None:
        builder, index = self.builder, self.index
        shift = self.spread(builder.add(builder.trunc(bits, _INT), _INT(1)))

        def part(number: Any, k: Any) -> list[Any]:
            offset = builder.add(builder.mul(number, self.depth), k)
            return [self.spread(builder.load(builder.gep(words.data, [offset])))] * _VECTORS

        n_words = builder.extract_value(words.shape, 0)
        with cgutils.for_range_slice(builder, index(0), n_words, index(WORDS)) as (first, _):
            numbers = [builder.add(first, index(offset)) for offset in range(WORDS)]
            products = self.products(lambda k, lanes: [part(number, k) for number in numbers], WORDS)
            found = []
            for number, totals in zip(numbers, products, strict=True):
                start = self.spread(builder.load(builder.gep(keys.data, [number])))
                found.append([builder.sub(start, builder.shl(total, shift)) for total in totals])
            self.insert(found, out)

    def products(self, others: Others, n_sets: int, *, paired: bool = PAIRED) -> list[list[Any]]:
        """The dot products of the tile's vectors with each set of others, four bytes at a time, or eight if paired."""
        builder, index, step = self.builder, self.index, 1 + paired
        totals = [[cgutils.alloca_once_value(builder, _ZERO) for _ in range(_VECTORS)] for _ in range(n_sets)]
        with cgutils.for_range_slice(builder, index(0), self.depth, index(step)) as (first, _):
            places = [builder.add(first, index(offset)) for offset in range(step)]
            x = [[builder.load(self.address(self.tile, k, vector)) for vector in range(_VECTORS)] for k in places]
            for sums, *c in zip(totals, *map(others, places, x), strict=True):
                left, right = (self.add_bytes(x[0], c[1]), self.add_bytes(x[1], c[0])) if paired else (x[0], c[0])
                for total, *factors in zip(sums, left, right, strict=True):
                    builder.store(self.add_products(builder.load(total), *factors), total)
        return [[builder.load(total) for total in sums] for sums in totals]

    def insert(self, keys: list[list[Any]], smallest: Any) -> None:
        """Insertion sort in every lane at once: at each rank the smaller key stays, and the larger goes on."""
        builder = self.builder
        carried = [[cgutils.alloca_once_value(builder, key) for key in same] for same in zip(*keys, strict=True)]
        with cgutils.for_range(builder, builder.extract_value(smallest.shape, 0)) as rank:
            for vector, variables in enumerate(carried):
                holder = builder.load(place := self.address(smallest, rank.index, vector))
                for variable in variables:
                    arriving = builder.load(variable)
                    is_smaller = builder.icmp_signed("<", arriving, holder)
                    builder.store(builder.select(is_smaller, holder, arriving), variable)
                    holder = builder.select(is_smaller, arriving, holder)
                builder.store(holder, place)

    def add_products(self, total: Any, left: Any, right: Any) -> Any:
        """In each lane, add the four products of `left`'s unsigned and `right`'s signed bytes to `total`."""
        builder = self.builder

        def call(name: str, result: Any, *arguments: Any) -> Any:
            signature = ir.FunctionType(result, [argument.type for argument in arguments])
            function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.x86.{name}")
            return builder.call(function, arguments)

        if INSTRUCTIONS != "avx2":
            return call(f"avx512.vpdpbusd.{32 * _LANES}", _VECTOR, total, left, right)
        # These 16-bit sums of pairs cannot saturate, because no value passes 127.
        shorts = ir.VectorType(ir.IntType(16), 16)
        pairs = call("avx2.pmadd.ub.sw", shorts, builder.bitcast(left, _BYTES), builder.bitcast(right, _BYTES))
        return builder.add(total, call("avx2.pmadd.wd", _VECTOR, pairs, shorts([1] * 16)))

    def add_bytes(self, ones: list[Any], others: list[Any]) -> list[Any]:
        cast = self.builder.bitcast
        pairs = zip(ones, others, strict=True)
        return [cast(self.builder.add(cast(one, _BYTES), cast(other, _BYTES)), _VECTOR) for one, other in pairs]

    def address(self, array: Any, row: Any, vector: int) -> Any:
        offset = self.builder.add(self.builder.mul(row, self.index(TILE)), self.index(vector * _LANES))
        return self.builder.bitcast(self.builder.gep(array.data, [offset]), _VECTOR.as_pointer())

    def spread(self, value: Any) -> Any:
        return self.builder.shuffle_vector(self.builder.insert_element(_ZERO, value, _INT(0)), _ZERO, _ZERO)
