"""Prints random Striate programs with the results that NumPy gives, one case to a line.

usage: numpy_cases.py SEED COUNT

A line has tab-separated fields: a Lua expression, then dtype, shape, the bytes in hex, and the
relative and absolute tolerance; or "error" where NumPy refuses. Each place where this file departs
from plain NumPy is a deliberate difference, and is listed in docs/numpy.md.
"""

import math
import random
import sys
import warnings
from dataclasses import dataclass

import numpy as np

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
DTYPES = ["bool", *INTEGERS, "float16", "float32", "float64", "float32", "float64", "complex64", "complex128"]
SPECIAL = [0.0, -0.0, 1.0, -1.0, 0.5, 2.5, math.inf, -math.inf, math.nan, 1e-40, 1e30, -1e300, 255.5]


@dataclass
class Value:
    """Lua source and its NumPy value. Nothing is built on a value that has a tolerance."""

    lua: str
    array: object
    relative: float = 0
    absolute: float = 0


class Refused(Exception):
    """NumPy refuses the Lua source in args[0]."""


def lua(value):
    if isinstance(value, (list, tuple)):
        return "{" + ", ".join(map(lua, value)) + "}"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, complex):
        return f"st.complex({lua(value.real)}, {lua(value.imag)})"
    if isinstance(value, float):
        return {"inf": "(1/0)", "-inf": "(-1/0)", "nan": "(0/0)"}.get(str(value), f"({value.hex()})")
    return repr(value)


def random_element(dtype, tame):
    if dtype == "bool":
        return random.random() < 0.5
    if dtype.startswith("complex"):
        return complex(random_element("float64", tame), random_element("float64", tame))
    wild = not tame and random.random() < 0.3
    if dtype not in INTEGERS:
        return random.choice(SPECIAL) if wild else random.choice([random.uniform(-4, 4), random.randint(-3, 3)])
    low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    if wild:
        return random.choice([low, high, low + 1, high - 1, random.randint(low, high)])
    return random.randint(max(low, -9), 9)


def random_shape():
    shape = [random.choice([0] + [1, 2, 3, 4, 5] * 5) for _ in range(random.randint(0, 4))]
    if 0 < len(shape) < 4 and random.random() < 0.3:
        shape[random.randrange(len(shape))] = random.randint(30, 70)
    return shape


def random_tensor(shape, dtype=None):
    dtype, tame = dtype or random.choice(DTYPES), random.random() < 0.4
    pool = np.array([random_element(dtype, tame) for _ in range(23)], dtype)
    array = pool[[random.randrange(23) for _ in range(math.prod(shape))]].reshape(shape)
    return Value(f'T("{array.tobytes().hex()}", "{dtype}", {lua(shape)})', array)


def random_view(x):
    array = x.array
    if array.ndim == 0 or array.size == 0 or array.size > 1500 or array.ndim > 5:
        return Value(f"{x.lua}:unsqueeze(1)", array[None])
    axis = random.randrange(array.ndim)
    length, before = array.shape[axis], (slice(None),) * axis
    first, last = sorted(random.randrange(length) for _ in range(2))
    step, size = random.randint(1, 3), random.randint(1, min(length, 3))
    order = random.sample(range(array.ndim), array.ndim)
    widths = [[random.randint(0, 2), random.randint(0, 2)] for _ in array.shape]
    mode = random.choice(["constant", "edge", "reflect", "wrap"])
    method, make = random.choice([
        (f"slice({'{}, ' * axis}{lua([first + 1, last + 1, step])})",
         lambda: array[(*before, slice(first, last + 1, step))]),
        (f"select({axis + 1}, {first + 1})", lambda: np.take(array, first, axis)),
        (f"flip({axis + 1})", lambda: np.flip(array, axis)),
        (f"permute{lua([a + 1 for a in order])}", lambda: array.transpose(order)),
        (f"pad({lua(widths)}, {{mode = {mode!r}}})", lambda: np.pad(array, widths, mode)),
        (f"merge({axis + 1}, -1)", lambda: array.reshape(*array.shape[:axis], -1)),
        (f"unfold({axis + 1}, {size})", lambda: np.lib.stride_tricks.sliding_window_view(array, size, axis)),
        (f"broadcast_to{lua([2, *array.shape])}", lambda: np.broadcast_to(array, (2, *array.shape))),
    ])
    return Value(f"{x.lua}:{method}", np.asarray(make()))


def random_partner(x):
    """Something that broadcasts with x: a number, or a tensor that may be a transposed view."""
    if random.random() < 0.3:
        number = random.choice([0, 1, 2, -3, 7, 200, 70000, 0.5, -2.0, math.inf, math.nan, True, 1 - 2j])
        # A Lua integer is the bit pattern of a uint64.
        number = 3 if number == -3 and x.array.dtype == np.uint64 else number
        return Value(lua(number), number)
    shape = [random.choice([1, n, n, n]) for n in x.array.shape[random.randint(0, 1):]]
    dtype = random.choice([None, x.array.dtype.name])
    if len(shape) < 2 or random.random() < 0.7:
        return random_tensor(shape, dtype)
    turned = random_tensor([*shape[:-2], shape[-1], shape[-2]], dtype)
    return Value(f"{turned.lua}:transpose()", np.swapaxes(turned.array, -1, -2))


def common(*operands):
    """The operands in their promoted dtype; a number that does not fit raises."""
    dtype = np.result_type(*operands)
    return [np.asarray(x, dtype) for x in operands]


def real(function):
    """Integers and bools compute in float64, and float16 in float32."""
    def apply(*operands):
        dtype = np.result_type(*operands)
        dtype = dtype if dtype.kind == "f" else np.dtype("float64")
        working = np.promote_types(dtype, "float32")
        return function(*(np.asarray(x).astype(dtype).astype(working) for x in operands)).astype(dtype)
    return apply


def by_kind(on_floats, on_integers):
    def apply(a, b):
        if np.result_type(a, b).kind == "f":
            return real(on_floats)(a, b)
        if not isinstance(b, np.ndarray) and b == 0:
            raise ZeroDivisionError
        return on_integers(a, b)
    return apply


def shift(direction):
    def one(value, count, bits):
        value, count = value % (1 << bits), count * direction
        return 0 if abs(count) >= bits else (value << count if count > 0 else value >> -count) % (1 << bits)

    def apply(a, b):
        is_number = not isinstance(b, np.ndarray)
        dtype = np.left_shift(a, type(b)() if is_number else b).dtype
        a, b = np.broadcast_arrays(np.asarray(a).astype(dtype), b if is_number else b.astype(dtype))
        values = [one(int(x), int(n), 8 * dtype.itemsize) for x, n in zip(a.flat, b.flat)]
        return np.array(values, f"u{dtype.itemsize}").view(dtype).reshape(a.shape)
    return apply


def keeping_integers(function):
    return lambda x: function(x) if x.dtype.kind == "f" else x


EXACT = {
    "add": np.add, "sub": np.subtract, "mul": np.multiply, "div": real(np.divide),
    "idiv": by_kind(lambda a, b: np.floor(a / b), np.floor_divide), "mod": by_kind(np.mod, np.mod),
    "band": np.bitwise_and, "bor": np.bitwise_or, "bxor": np.bitwise_xor, "shl": shift(1), "shr": shift(-1),
    "minimum": np.minimum, "maximum": np.maximum, "eq": np.equal, "ne": np.not_equal, "lt": np.less,
    "le": np.less_equal, "gt": np.greater, "ge": np.greater_equal,
}
EXACT_OF_ONE = {
    "neg": np.negative, "bnot": np.invert, "abs": np.abs, "sign": np.sign, "square": np.square,
    "sqrt": real(np.sqrt), "floor": np.floor, "ceil": np.ceil, "trunc": np.trunc,
    "round": keeping_integers(np.rint), "isnan": np.isnan, "isinf": np.isinf, "isfinite": np.isfinite,
}
ROUNDED = {
    "atan2": real(np.atan2), "hypot": real(np.hypot),
    # For a lone exponent of 0.5, NumPy's pow takes a square root, which differs at -0 and -inf.
    "pow": real(lambda a, b: np.float_power(a, b).astype(a.dtype)),
}
ROUNDED_OF_ONE = {
    name: real(getattr(np, name))
    for name in "cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh "
    "asinh acosh atanh".split()
}


def from_parts(re, im):
    result = np.empty(np.shape(re), np.result_type(re, np.complex64))
    result.real, result.imag = re, im
    return result


def complex_product(a, b):
    """NumPy's own product fuses a multiplication and an addition on some processors."""
    a, b = common(a, b)
    return from_parts(a.real * b.real - a.imag * b.imag, a.imag * b.real + a.real * b.imag)


def widely(function, has_real_result=False):
    def apply(*operands):
        operands = common(*operands)
        dtype = (operands[0].real if has_real_result else operands[0]).dtype
        return function(*(x.astype(np.clongdouble) for x in operands)).astype(dtype)
    return apply


PARTS = {"real": np.real, "imag": np.imag, "conj": lambda x: np.conj(x).astype(x.dtype)}
# Any other element-wise function is refused, although NumPy orders complex values by their parts.
EXACT_FOR_COMPLEX = {
    **PARTS, "add": np.add, "sub": np.subtract, "mul": complex_product, "square": lambda x: complex_product(x, x),
    "neg": np.negative, "round": np.rint, "eq": np.equal, "ne": np.not_equal, "isnan": np.isnan, "isinf": np.isinf,
    "isfinite": np.isfinite,
}
ROUNDED_FOR_COMPLEX = {
    "abs": widely(np.abs, True), "angle": widely(np.angle, True), "div": widely(np.divide),
    **{name: widely(getattr(np, name))
       for name in "sign sqrt exp log log2 log10 sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh".split()},
}


def refuse(*_):
    raise TypeError


def exact_call(name, function, *operands):
    if not any(np.iscomplexobj(x.array) for x in operands):
        return call(name, function, *operands)
    if name in ROUNDED_FOR_COMPLEX:
        return next(x for x in operands if isinstance(x.array, np.ndarray))
    return call(name, EXACT_FOR_COMPLEX.get(name, refuse), *operands)


def call(name, function, *operands, settings=None):
    source = f"st.{name}({', '.join([x.lua for x in operands] + ([settings] if settings else []))})"
    try:
        return Value(source, np.asarray(function(*(x.array for x in operands))))
    except (TypeError, ValueError, OverflowError, ZeroDivisionError) as error:
        raise Refused(source) from error


def within_ulps(value, ulps, scale=0):
    if value.array.dtype.kind in "fc":
        facts = np.finfo(value.array.dtype)
        value.relative = ulps * float(facts.eps)
        value.absolute = ulps * float(facts.smallest_subnormal) + value.relative * scale
    return value


def saturate(array, dtype):
    if array.dtype.kind != "f" or dtype not in INTEGERS:
        return array.astype(dtype)
    low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    values = [0 if x != x else int(max(low, min(high, x))) for x in map(float, array.flat)]
    return np.array(values, dtype).reshape(array.shape)


def random_exact_step(x):
    style = random.random()
    if style < 0.35:
        return random_view(x)
    if style < 0.45:
        dtype = random.choice(DTYPES)
        if x.array.dtype.kind == "c" and np.dtype(dtype).kind not in "bc":
            raise Refused(f"{x.lua}:astype {dtype!r}")
        return Value(f"{x.lua}:astype {dtype!r}", saturate(x.array, dtype))
    if style < 0.6:
        return exact_call(*random.choice([*EXACT_OF_ONE.items(), *PARTS.items()]), x)
    if style < 0.65:
        mask = random_tensor(list(x.array.shape), "bool")
        return call("where", lambda m, a, b: np.where(m, *common(a, b)), mask, x, random_partner(x))
    name, function = random.choice(list(EXACT.items()))
    result = exact_call(name, function, *random.sample([x, random_partner(x)], 2))
    # These may give a zero of either sign, which a division would turn into an infinity.
    if name in ("minimum", "maximum", "mod") and result.array.dtype.kind == "f":
        return call("add", np.add, result, Value("0", 0))
    return result


def random_complex_function(x):
    """complex_functions.py checks the special values."""
    name, function = random.choice(list(ROUNDED_FOR_COMPLEX.items()))
    operands = [x, random_partner(x)] if name == "div" else [x]
    result = within_ulps(call(name, function, *operands), 6)
    return result if all(np.isfinite(y).all() for y in [*common(*(y.array for y in operands)), result.array]) else x


def random_function(x):
    if x.array.dtype.kind == "c":
        return random_complex_function(x)
    if random.random() < 0.8:
        return within_ulps(call(*random.choice(list(ROUNDED_OF_ONE.items())), x), 6)
    partner = random_partner(x)
    if np.iscomplexobj(partner.array):
        return x
    return within_ulps(call(*random.choice(list(ROUNDED.items())), x, partner), 6)


def random_reduction(x):
    name = random.choice("sum mean var std min max argmin argmax any all".split())
    array, ndim = x.array, x.array.ndim
    axes = random.sample(range(ndim), min(ndim, 1) if name.startswith("arg") else random.randint(0, ndim))
    adds = name in ("sum", "mean", "var", "std")
    if array.dtype.kind == "c" and name.endswith(("min", "max")):
        return call(name, refuse, x)
    # With an infinite part, how a mean is divided decides which parts are NaN.
    if array.dtype.kind == "c" and adds and not np.isfinite(array).all():
        return x
    scale = float(np.abs(array[np.isfinite(array)].astype("complex128")).max(initial=0))
    # Where a partial sum can overflow, the order of additions decides the result.
    if adds and array.dtype.kind in "fc" and scale > float(np.finfo(array.dtype).max) ** 0.25:
        return x
    skips = array.dtype.kind == "f" and name in ("sum", "mean", "min", "max") and random.random() < 0.3
    keeps = random.random() < 0.3

    def reduce(values):
        axis = (axes[0] if axes else None) if name.startswith("arg") else tuple(axes)
        is_half = adds and values.dtype == np.float16
        function = getattr(np, "nan" * skips + name)
        result = function(values.astype("float32") if is_half else values, axis=axis, keepdims=keeps)
        return result + 1 if name.startswith("arg") else result.astype("float16") if is_half else result

    settings = f"{{axis = {lua([a + 1 for a in axes])}, keepdims = {lua(keeps)}, skipnan = {lua(skips)}}}"
    result = call(name, reduce, x, settings=settings)
    scales = {"sum": scale * math.prod(array.shape[a] for a in axes), "var": scale * scale}
    return within_ulps(result, 16, scales.get(name, scale)) if adds else result


def random_histogram(x):
    if x.array.dtype.kind == "c":
        return call("histogram", refuse, x)
    if x.array.dtype == np.bool_:
        return x
    bins, low = random.randint(1, 40), random.choice([-4, -1.5, 0, 0.1])
    high = low + random.choice([1, 4, 8.3, 260])
    # Edges are spaced in float64, and rounded to float32 for the narrower floats.
    edges = np.linspace(low, high, bins + 1)
    if x.array.dtype.kind == "f" and x.array.itemsize < 8:
        edges = edges.astype("float32").astype("float64")
    counts, _ = np.histogram(x.array.astype("float64"), edges)
    return Value(f"(st.histogram({x.lua}, {{bins = {bins}, range = {lua([low, high])}}}))", counts)


def random_case():
    value = random_tensor(random_shape())
    try:
        for _ in range(random.randint(1, 4)):
            value = random_exact_step(value)
        value = random.choice([random_function, random_reduction, random_reduction, random_histogram,
                               *[lambda x: x] * 3])(value)
    except Refused as refusal:
        return [refusal.args[0], "error"]
    array = value.array
    return [value.lua, array.dtype.name, lua(array.shape), array.tobytes().hex(), repr(value.relative),
            repr(value.absolute)]


def main():
    seed, count = map(int, sys.argv[1:])
    random.seed(seed)
    warnings.simplefilter("ignore")
    for _ in range(count):
        print("\t".join(random_case()))


if __name__ == "__main__":
    main()
