"""Prints random calls of the everyday functions with NumPy's results, in the form that numpy_cases.lua runs.

usage: everyday_cases.py SEED COUNT
"""

import math
import random
import sys
import warnings

import numpy as np

warnings.simplefilter("ignore")
random.seed(int(sys.argv[1]))
rng = np.random.default_rng(int(sys.argv[1]))
pick, between = random.choice, random.randint

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float32", "float64"]
NUMBERS = INTEGERS + FLOATS * 4
ANY = NUMBERS + ["bool", "float16"]
COMPLEX = ["complex64", "complex128"]
SPECIALS = [0.0, -0.0, np.inf, -np.inf, np.nan, 1.0, -1.0]
CASES = []


def case(function):
    """Adds a function that returns Lua source, NumPy's result, and whether that may differ by rounding."""
    CASES.append(function)
    return function


def lua(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {lua(item)}" for key, item in value.items() if item is not None) + "}"
    if isinstance(value, (list, tuple)):
        return "{" + ", ".join(map(lua, value)) + "}"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, np.ndarray):
        return view_of(value)
    return repr(value)


def dense(array):
    return f'T("{array.tobytes().hex()}", "{array.dtype}", {lua(array.shape)})'


def view_of(array):
    """Gives source for the array: a dense tensor, or a flipped, transposed or chained view."""
    style = between(1, 6) if array.ndim else 0
    if style == 1:
        return dense(array[::-1]) + ":flip(1)"
    if style == 2:
        return f"{dense(array.T)}:permute{lua(list(range(array.ndim, 0, -1)))}"
    if style == 3 and array.size:
        return f"{dense(array)}:pad(1):slice({', '.join(['{2, -2}'] * array.ndim)})"
    return dense(array)


def call(name, *arguments, **settings):
    return f"st.{name}({', '.join(map(lua, arguments + ((settings,) if settings else ())))})"


def result_of(source, place):
    return f"({{{source}}})[{place}]"


def shape_of(least=0, most=3, shortest=0):
    shape = [pick([shortest, 1, 2, 2, 3, 3, 4, 5, 7]) for _ in range(between(least, most))]
    if shape and random.random() < 0.06:
        shape[between(0, len(shape) - 1)] = between(100, 600 if len(shape) > 1 else 20000)
    return [max(length, shortest) for length in shape]


def array(shape, dtypes=ANY + COMPLEX, specials=False):
    dtype = np.dtype(pick(dtypes))
    if dtype.kind == "b":
        return np.array(rng.random(shape) < 0.5)
    if dtype.kind in "iu":
        return np.array(rng.integers(0 if dtype.kind == "u" else -6, 7, shape)).astype(dtype)
    values = rng.uniform(-4, 4, shape)
    if dtype.kind == "c":
        values = values + 1j * rng.uniform(-4, 4, shape)
    if specials:
        values = np.where(rng.random(shape) < 0.2, rng.choice(SPECIALS, shape), values)
    return np.array(values).astype(dtype)


def broadcastable(shape):
    return [pick([length, length, 1]) for length in shape[between(0, 1):]]


def axis_of(ndim):
    """Gives an axis as Striate and as NumPy count it."""
    axis = between(0, ndim - 1)
    return pick([axis + 1, axis - ndim]), axis


def indices(shape, length):
    """Gives indices as Striate and as NumPy count them."""
    places = np.array(rng.integers(-length, length, shape) if length else np.zeros(shape, int))
    return np.array(places + (places >= 0)).astype(pick(["int16", "int32", "int64"])), places


def inexact(values):
    return values if values.dtype.kind in "fc" else values.astype("float64")


@case
def two_operands():
    name, shape = pick(["copysign", "nextafter", "logaddexp"]), shape_of()
    dtypes = [pick(FLOATS + ["float16"] * (name != "logaddexp"))]
    a, b = array(shape, dtypes, True), array(broadcastable(shape), dtypes, True)
    return call(name, a, b), getattr(np, name)(a, b), name == "logaddexp"


@case
def one_operand():
    name, peer = pick([("reciprocal", np.reciprocal), ("deg", np.degrees), ("rad", np.radians)])
    x = array(shape_of(), NUMBERS, True)
    return call(name, x), peer(inexact(x)), True


@case
def special_functions():
    name, x = pick(["erfc", "lgamma"]), array(shape_of(), FLOATS)
    return call(name, x), np.vectorize(getattr(math, name), otypes=[x.dtype])(x), True


@case
def signs():
    x = array(shape_of(), INTEGERS)
    counts, y = np.array(rng.integers(0, 70, x.shape)).astype(x.dtype), array(shape_of(), ANY, True)
    return pick([(call("sar", x, counts), x >> counts, False), (call("signbit", y), np.signbit(y), False)])


@case
def closeness():
    a, equal_nan = array(shape_of(), NUMBERS + COMPLEX, True), pick([False, True])
    b = array(broadcastable(list(a.shape)), [a.dtype], True)
    return (call("isclose", a, b, rtol=0.25, atol=1, equal_nan=equal_nan),
            np.isclose(a, b, rtol=0.25, atol=1, equal_nan=equal_nan), False)


@case
def replacing():
    x, settings = array(shape_of(), ANY + COMPLEX, True), pick([{}, {"nan": 2}, {"posinf": 5.5}, {"neginf": -1, "posinf": 0}])
    return call("nan_to_num", x, **settings), np.nan_to_num(x, **settings), False


@case
def triangles():
    name, offset = pick(["tril", "triu", "diag"]), between(-4, 4)
    x = array(pick([[between(0, 9)], shape_of(2, 2)]) if name == "diag" else shape_of(2), ANY + COMPLEX, True)
    return call(name, x, offset=offset), getattr(np, name)(x, offset), False


@case
def grids():
    vectors, indexing = [array([between(0, 4)]) for _ in range(between(1, 3))], pick(["xy", "ij"])
    which = between(1, len(vectors))
    return f"{call('meshgrid', vectors, indexing=indexing)}[{which}]", np.meshgrid(*vectors, indexing=indexing)[which - 1], False


@case
def moving():
    x = array(shape_of(1, 4))
    count = between(0, x.ndim)
    source, target = random.sample(range(x.ndim), count), random.sample(range(x.ndim), count)
    return call("moveaxis", x, [i + 1 for i in source], [i - x.ndim for i in target]), np.moveaxis(x, source, target), False


@case
def pieces():
    x = array(shape_of(1, shortest=1))
    (axis, peer_axis), other = axis_of(x.ndim), array(broadcastable(list(x.shape)))
    cut = between(0, x.shape[peer_axis])
    return pick([
        (call("split", x, [cut, x.shape[peer_axis] - cut], axis=axis) + "[2]", np.split(x, [cut], peer_axis)[1], False),
        (call("unstack", x, axis=axis) + "[1]", x.take(0, peer_axis), False),
        (call("broadcast_tensors", [x, other]) + "[2]", np.broadcast_arrays(x, other)[1], False)])


@case
def repeating():
    x = array(shape_of(1))
    axis, peer_axis = axis_of(x.ndim)
    counts = pick([between(0, 3), rng.integers(0, 4, x.shape[peer_axis]).astype(pick(["uint8", "int32"]))])
    return call("repeat_interleave", x, counts, axis=axis), np.repeat(x, counts, peer_axis), False


@case
def along_axis():
    x = array(shape_of(1, shortest=1), NUMBERS)
    (axis, peer_axis), shape = axis_of(x.ndim), list(x.shape)
    shape[peer_axis] = between(0, 5)
    ours, theirs = indices(shape, x.shape[peer_axis])
    combine = pick([None, "take", "take", "+", "min", "max"])
    if combine == "take":
        return call("take_along_axis", x, ours, axis=axis), np.take_along_axis(x, theirs, peer_axis), False
    values, result, key = array(shape, [x.dtype], True), x.copy(), list(np.indices(shape))
    key[peer_axis] = theirs
    if combine:
        {"+": np.add, "min": np.minimum, "max": np.maximum}[combine].at(result, tuple(key), values)
    else:
        result[tuple(key)] = values
    settings = lua({"axis": axis, "combine": combine})
    return f"{view_of(x)}:copy():put_along_axis({lua(ours)}, {lua(values)}, {settings})", result, combine is not None


def random_key(shape):
    """Gives a key with a tensor in it, as Lua source and for NumPy."""
    ours, theirs, common = [], [], [between(0, 3) for _ in range(between(0, 2))]
    count = between(1, len(shape))
    forced, masks, axis = between(0, count - 1), random.random() < 0.3, 0
    while axis < count:
        style, width = "tensor" if axis == forced else pick(["tensor", "number", "all", "range"]), 1
        if axis == forced and masks:
            width = between(1, count - axis)
            mask = array(shape[axis:axis + width], ["bool"])
            pair = mask, mask
        elif style == "tensor":
            pair = indices([] if masks else broadcastable(common), shape[axis])
        elif style == "number":
            pair = -1, -1
        else:
            pair = ([], slice(None)) if style == "all" else ([-1, 1, -2], slice(None, None, -2))
        ours.append(pair[0])
        theirs.append(pair[1])
        axis += width
    return lua(ours), tuple(theirs)


@case
def reading():
    x = array(shape_of(1, 4, 1))
    ours, theirs = random_key(x.shape)
    return f"{view_of(x)}[{ours}]", x[theirs], False


@case
def assigning():
    x = array(shape_of(1, 4, 1))
    (ours, theirs), result = random_key(x.shape), x.copy()
    result[theirs] = values = array(broadcastable(list(x[theirs].shape)), [x.dtype])
    target = pick([dense(x), dense(x[::-1]) + ":flip(1)"])
    return f"(function(t) t[{ours}] = {lua(values)} return t end)({target})", result, False


@case
def membership():
    x, values = array(shape_of(), ANY + COMPLEX, True), array([pick([0, 1, 5, 40])], ANY + COMPLEX, True)
    return call("isin", x, values), np.isin(x, values), False


@case
def distinct():
    x, which = array(shape_of(1, shortest=1), INTEGERS) % 2, between(0, 2)
    axis, peer_axis = axis_of(x.ndim)
    if random.random() < 0.3:
        return result_of(call("unique_all", x), which + 1), np.unique_all(x)[which] + (which > 0), False
    result = np.unique(x, return_inverse=True, return_counts=True, axis=peer_axis)[which]
    return result_of(call("unique", x, axis=axis), which + 1), result.ravel() + 1 if which == 1 else result, False


@case
def outer_products():
    name = pick(["outer", "kron"])
    a, b = (array([between(0, 4) for _ in range(between(0, 3))], NUMBERS + COMPLEX) for _ in range(2))
    return call(name, a, b), getattr(np, name)(a, b), True


@case
def traces():
    x, offset = array(shape_of(2), NUMBERS + COMPLEX), between(-3, 3)
    return call("trace", x, offset=offset), np.linalg.trace(x, offset=offset), True


@case
def vector_products():
    shape = shape_of(1)
    a, b = array(shape, NUMBERS + COMPLEX + ["bool"]), array(broadcastable(shape[:-1]) + shape[-1:], NUMBERS + COMPLEX + ["bool"])
    return call("vecdot", a, b), np.vecdot(a, b), True


@case
def tensor_products():
    a = array([between(0, 4) for _ in range(between(0, 4))], NUMBERS + COMPLEX)
    left = random.sample(range(a.ndim), between(0, a.ndim))
    shape = [between(1, 3) for _ in range(len(left) + between(0, 2))]
    right = random.sample(range(len(shape)), len(left))
    for i, j in zip(left, right):
        shape[j] = a.shape[i]
    b = array(shape, NUMBERS + COMPLEX)
    return call("tensordot", a, b, axes=[[i + 1 for i in left], [j + 1 for j in right]]), np.tensordot(a, b, (left, right)), True


@case
@case
@case
def contractions():
    lengths = {letter: pick([1, 2, 2, 3, 3, 4, 5] * 3 + [0]) for letter in "abcDEf"}
    batch, dtypes = pick([None, None, [2], [3, 2]]), pick([["float64"], ["int64", "int8"], ["bool"], FLOATS, FLOATS + COMPLEX])
    terms, operands = [], []
    for _ in range(pick([1, 2, 2, 2, 3, 3, 4, 7])):
        letters = [pick(list(lengths)) for _ in range(between(0, 4))]
        own = {letter: pick([lengths[letter]] * 9 + [1]) for letter in letters}
        shape, at = [own[letter] for letter in letters], between(0, len(letters))
        if batch:
            letters[at:at], shape[at:at] = ["..."], broadcastable(batch)
        terms.append("".join(letters))
        operands.append(array(shape, dtypes))
    used = sorted(set("".join(terms)) - {"."})
    output = random.sample(used, between(0, len(used))) + ["..."] * bool(batch)
    random.shuffle(output)
    text = ",".join(terms) + pick(["", "->" + "".join(output), " -> " + "".join(output)])
    return call("einsum", text, *operands), np.einsum(text, *operands), np.einsum(text, *map(np.abs, operands))


def reduction(ndim):
    axes, keepdims = pick([None, random.sample(range(ndim), between(0, ndim))]), pick([False, False, True])
    ours = {"axis": axes and [axis + 1 for axis in axes], "keepdims": keepdims}
    return ours, {"axis": None if axes is None else tuple(axes), "keepdims": keepdims}


@case
def counting():
    x = array(shape_of(), ANY + COMPLEX, True)
    ours, theirs = reduction(x.ndim)
    return call("count_nonzero", x, **ours), np.count_nonzero(x, **theirs), False


@case
def log_sums():
    x = array(shape_of(), NUMBERS, True)
    ours, theirs = reduction(x.ndim)
    return call("logsumexp", x, **ours), np.log(np.exp(x.astype("float64")).sum(**theirs)).astype(inexact(x).dtype), True


@case
def averages():
    x = array(shape_of(1, shortest=1), NUMBERS + COMPLEX)
    ours, theirs = reduction(x.ndim)
    shape = [x.shape[axis] for axis in theirs["axis"]] if theirs["axis"] and pick([False, True]) else x.shape
    weights = np.abs(array(shape, NUMBERS)) + 1
    return call("average", x, weights=weights, **ours), np.average(x, weights=weights, **theirs), True


@case
def running_extremes():
    x, (name, peer) = array(shape_of(1), ANY, pick([False, True])), pick([("cummax", np.maximum), ("cummin", np.minimum)])
    axis, peer_axis = axis_of(x.ndim)
    return call(name, x, axis=axis), peer.accumulate(x, peer_axis), x.dtype.kind == "f"


@case
def covariances():
    name, x = pick(["cov", "corrcoef"]), array([between(8, 300)] + pick([[], [2], [5]]), NUMBERS + COMPLEX)
    return call(name, x), getattr(np, name)(x, rowvar=False), True


@case
def joint_histograms():
    points = array([between(1, 200), between(1, 3)], ["float64"])
    count = points.shape[1]
    bins = pick([3, [between(1, 5) for _ in range(count)], [[-3.0, 0.0, 0.5, 2.0]] * count])
    limits = pick([None, [[-2, 3]] * count]) if np.ndim(bins) < 2 else None
    weights = pick([None, array([len(points)], ["float64"])])
    counts, edges = np.histogramdd(points, bins, limits, weights=weights)
    source = call("histogramdd", points, bins=bins, range=limits, weights=weights)
    if pick([False, False, True]):
        return f"{result_of(source, 2)}[{count}]", edges[-1], True
    return f"({source})", counts.astype("int64") if weights is None else counts, weights is not None


@case
def groups():
    x, how, skipnan = array(shape_of(1, 2), FLOATS, True), pick(["sum", "mean", "min", "max", "count"]), pick([False, True])
    codes, rows = rng.integers(1, 5, len(x)), []
    for code in range(1, 6):
        members = x[codes == code].astype("float64")
        if how == "count":
            rows.append((~(np.isnan(members) & skipnan)).sum(0))
        elif len(members) == 0 and how != "sum":
            rows.append(np.full(x.shape[1:], np.nan))
        else:
            rows.append(getattr(np, "nan" * skipnan + how)(members, axis=0))
    expected = np.array(rows).astype("int64" if how == "count" else x.dtype)
    return call("reduce_by", x, codes, how, skipnan=skipnan, length=5), expected, how != "count"


@case
def interpolation():
    xs = np.unique(array([between(2, 30)], ["float64", "int32"]))
    ys = pick([array(xs.shape, NUMBERS, True), array(xs.shape, COMPLEX)])
    x = array(shape_of(), NUMBERS, len(xs) > 1 and ys.dtype.kind != "c")
    return call("interp", x, xs, ys), np.interp(x, xs, ys), True


@case
def derivatives():
    y = array(shape_of(1, shortest=2), NUMBERS + COMPLEX)
    axis, peer_axis = axis_of(y.ndim)
    spacing = pick([1, 0.25, np.cumsum(rng.uniform(0.5, 2, y.shape[peer_axis]))])
    return call("gradient", y, axis=axis, spacing=spacing), np.gradient(y, spacing, axis=peer_axis), True


@case
def integrals():
    y = array(shape_of(1), FLOATS + COMPLEX + ["int64"])
    axis, peer_axis = axis_of(y.ndim)
    x = pick([None, array(y.shape, [y.dtype]), array([y.shape[peer_axis]], [y.dtype])])
    return call("trapezoid", y, axis=axis, x=x), np.trapezoid(y, x, axis=peer_axis), True


@case
def polynomials():
    dtypes = [pick(FLOATS + COMPLEX + ["int64"])]
    coefficients, x = array([pick([0, 1, 2, 3, 6, 65, 66, 200])], dtypes), array(shape_of(1), dtypes)
    x = x / 6 if x.dtype.kind in "fc" else x
    return call("polyval", coefficients, x), np.polyval(coefficients, x), True


@case
def fits():
    x, degree = rng.uniform(-1, 1, between(30, 300)), between(0, 3)
    y = array([len(x)] + pick([[], [1], [3]]), NUMBERS + COMPLEX)
    return call("polyfit", x, y, degree), np.polyfit(x, y, degree), np.array([100])


def main(cases):
    for number in range(int(sys.argv[2])):
        source, expected, rounds = cases[number % len(cases)]()
        expected = np.asarray(expected)
        if expected.ndim == 0:
            source = f'(function(x) return st.is_tensor(x) and x or st.tensor(x, "{expected.dtype}") end)({source})'
        tolerance = scale = 0
        if rounds is not False and expected.dtype.kind in "fc":
            # A sum's error grows with its terms, whose size a case may give in place of True.
            sizes = np.abs(expected if rounds is True else rounds)
            tolerance = 64 * float(np.finfo(expected.dtype).eps)
            scale = max(float(sizes[np.isfinite(sizes)].max(initial=0)), 8)
        print(source, expected.dtype, lua(expected.shape), expected.tobytes().hex(), tolerance, tolerance * scale, sep="\t")


if __name__ == "__main__":
    main(CASES)
