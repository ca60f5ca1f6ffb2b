"""Vector instructions as Numba intrinsics: the fused multiply-add, and sums in a fixed order."""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from bossa_core.compiled import FEATURES

_FUSES = "fma" in FEATURES or not binding.get_process_triple().startswith("x86")
_PARTIAL_SUMS = 32
# A tile of a matrix product just fills the vector registers. Its shape changes no value.
TILE_ROWS, TILE_COLUMNS = 6, 64 if "avx512f" in FEATURES else 16
_INT = ir.IntType(32)


@intrinsic
def _fma(typing: Any, a: Any, b: Any, c: Any) -> Any:
    return types.float32(*[types.float32] * 3), lambda context, builder, signature, values: _fused(builder, *values)


@intrinsic
def _dot(typing: Any, x: Any, y: Any) -> Any:
    if not (x.ndim == y.ndim == 1 and x.layout == y.layout == "C" and x.dtype == y.dtype in types.real_domain):
        return None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left, right = _opened(context, builder, signature, values)
        length, index = left.nitems, left.nitems.type
        kind = ir.VectorType(context.get_value_type(x.dtype), _PARTIAL_SUMS)
        whole = builder.and_(length, index(-_PARTIAL_SUMS))
        partial = cgutils.alloca_once_value(builder, kind(None))
        with cgutils.for_range_slice(builder, index(0), whole, index(_PARTIAL_SUMS)) as (at, _):
            product = builder.fmul(*(builder.load(_address(builder, row, at, kind), align=4) for row in (left, right)))
            builder.store(builder.fadd(builder.load(partial), product), partial)
        sums = builder.load(partial)
        while half := sums.type.count // 2:
            halves = (ir.VectorType(_INT, half)([*range(first, first + half)]) for first in (0, half))
            sums = builder.fadd(*(builder.shuffle_vector(sums, sums, lanes) for lanes in halves))
        total = cgutils.alloca_once_value(builder, builder.extract_element(sums, _INT(0)))
        with cgutils.for_range_slice(builder, whole, length, index(1)) as (at, _):
            product = builder.fmul(*(builder.load(builder.gep(row.data, [at])) for row in (left, right)))
            builder.store(builder.fadd(builder.load(total), product), total)
        return builder.load(total)

    return x.dtype(x, y), emit


@intrinsic
def _add_tile(typing: Any, rows: Any, panel: Any, depth: Any, out: Any, top: Any, left: Any, first: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rows, panel, depth, out, top, left, first = _opened(context, builder, signature, values)
        kind, index = ir.VectorType(ir.FloatType(), TILE_COLUMNS), depth.type

        def place(array: Any, row: Any, column: Any) -> Any:
            return builder.add(builder.mul(row, builder.extract_value(array.shape, 1)), column)

        totals = [cgutils.alloca_once_value(builder, kind(None)) for _ in range(TILE_ROWS)]
        with cgutils.for_range(builder, depth) as k:
            across = builder.load(_address(builder, panel, builder.mul(k.index, index(TILE_COLUMNS)), kind), align=4)
            for row, total in enumerate(totals):
                value = builder.load(builder.gep(rows.data, [place(rows, index(row), k.index)]))
                builder.store(_fused(builder, _spread(builder, value, kind), across, builder.load(total)), total)
        for row, total in enumerate(totals):
            target = _address(builder, out, place(out, builder.add(top, index(row)), left), kind)
            with builder.if_then(builder.not_(first)):
                builder.store(builder.fadd(builder.load(target, align=4), builder.load(total)), total)
            builder.store(builder.load(total), target, align=4)
        return context.get_dummy_value()

    return types.void(rows, panel, types.intp, out, types.intp, types.intp, types.boolean), emit


@intrinsic
def _add_moments(typing: Any, points: Any, j: Any, means: Any, m: Any, weight: Any, sums: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        points, j, means, m, weight, sums, row = _opened(context, builder, signature, values)
        length, index = builder.extract_value(points.shape, 1), j.type
        first = builder.add(row, row)
        rows = (points, j), (means, m), (sums, first), (sums, builder.add(first, index(1)))
        whole = builder.and_(length, index(-8))
        for lanes, start, stop in ((8, index(0), whole), (1, whole, length)):
            kind = ir.VectorType(ir.FloatType(), lanes)
            with cgutils.for_range_slice(builder, start, stop, index(lanes)) as (at, _):
                places = [_address(builder, each, builder.add(builder.mul(n, length), at), kind) for each, n in rows]
                point, mean, once, twice = (builder.load(place, align=4) for place in places)
                gap = builder.fsub(point, mean)
                weighted = builder.fmul(_spread(builder, weight, kind), gap)
                builder.store(builder.fadd(once, weighted), places[2], align=4)
                builder.store(_fused(builder, weighted, gap, twice), places[3], align=4)
        return context.get_dummy_value()

    return types.void(points, types.intp, means, types.intp, types.float32, sums, types.intp), emit


# fma(a, b, c): a·b + c in float32, rounded once.
fma: Any = _fma
# dot(x, y): Σ x·y of two contiguous vectors of one length and float type, by way of 32 partial sums.
dot: Any = _dot
# add_tile(rows, panel, depth, out, top, left, first): add the product of TILE_ROWS `rows` and a `panel` of
# TILE_COLUMNS columns, over `depth` terms in their order, to `out` at (top, left). The `first` overwrites instead.
add_tile: Any = _add_tile
# add_moments(points, j, means, m, weight, sums, row): with d = points[j] − means[m], add weight·d to sums[2 row] and
# weight·d² to the next. All are contiguous float32. On such short rows, Numba's checks for overlap cost more than this.
add_moments: Any = _add_moments


def _opened(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    return [
        context.make_array(kind)(context, builder, value) if isinstance(kind, types.Array) else value
        for kind, value in zip(signature.args, values, strict=True)
    ]


def _address(builder: Any, array: Any, offset: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(array.data, [offset]), kind.as_pointer())


def _spread(builder: Any, value: Any, kind: Any) -> Any:
    lanes = builder.insert_element(kind(None), value, _INT(0))
    return builder.shuffle_vector(lanes, lanes, ir.VectorType(_INT, kind.count)(None))


def _fused(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """a·b + c rounded once, for float32 scalars or vectors.

    Without the instruction, the sum is taken in float64 and rounded to odd, after which rounding to float32 gives
    the same value (Boldo and Melquiond 2008). The C library's fmaf would not vectorise.
    """
    lanes = getattr(a.type, "count", 0)
    if _FUSES:
        name = f"llvm.fma.v{lanes}f32" if lanes else "llvm.fma.f32"
        function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(a.type, [a.type] * 3), name)
        return builder.call(function, [a, b, c])
    wide, whole = (ir.VectorType(kind, lanes) if lanes else kind for kind in (ir.DoubleType(), ir.IntType(64)))
    product, addend = builder.fmul(builder.fpext(a, wide), builder.fpext(b, wide)), builder.fpext(c, wide)
    total = builder.fadd(product, addend)
    part = builder.fsub(total, product)
    error = builder.fadd(builder.fsub(product, builder.fsub(total, part)), builder.fsub(addend, part))
    overshoots = builder.sext(builder.fcmp_ordered("<", builder.fmul(error, total), wide(None)), whole)
    inexact = builder.zext(builder.fcmp_ordered("!=", error, wide(None)), whole)
    odd = builder.or_(builder.add(builder.bitcast(total, whole), overshoots), inexact)
    return builder.fptrunc(builder.bitcast(odd, wide), a.type)
