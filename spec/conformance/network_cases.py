"""Prints random calls of st.nn and of conv2d with PyTorch's results, for numpy_cases.lua.

PyTorch is too large to install for each run, so every case also has a NumPy form. Where PyTorch imports, it gives the
result and checks that form. Elsewhere the form stands in for it.

usage: network_cases.py SEED COUNT
"""

import importlib.util
import sys

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import special

from everyday_cases import between, call, lua, pick, rng

if importlib.util.find_spec("torch"):
    import torch
else:
    torch = None

# A case returns Lua source, the NumPy form's result in float64, and a call of torch.nn.functional.
CASES = []
case = CASES.append


def noise(shape, dtype):
    return rng.normal(0, 2, shape).astype(dtype)


def pair(least, most):
    return [between(least, most), between(least, most)]


def windows(x, size, stride, widths, value=0, dilation=(1, 1)):
    padded = np.pad(x.astype(float), [(0, 0)] * (x.ndim - 2) + widths, constant_values=value)
    span = [(length - 1) * step + 1 for length, step in zip(size, dilation)]
    return sliding_window_view(padded, span, (-2, -1))[..., ::stride[0], ::stride[1], ::dilation[0], ::dilation[1]]


@case
def pooling(dtype):
    size, stride = pair(1, pick([3, 3, 9])), pick([None, pair(1, 3)])
    padding = [between(0, length // 2) for length in size]
    sides = [max(length - 2 * width, 1) + pick([0, 1, 5, 37]) for length, width in zip(size, padding)]
    x = noise(pick([[], [0], [1], [2]]) + [between(1, 4)] + sides, dtype)
    x[rng.random(x.shape) < 0.01] = pick([np.nan, -np.inf, 0])
    name, fold, border = pick([("max_pool2d", np.max, -np.inf), ("avg_pool2d", np.mean, 0)])
    expected = fold(windows(x, size, stride or size, [(width, width) for width in padding], border), (-2, -1))
    return call("nn." + name, x, size, stride=stride, padding=padding), expected, (name, x, size, stride or size, padding)


@case
def layer_norm(dtype):
    last = pick([[1], [between(2, 40)], [between(100, 900)], pair(1, 9)])
    x, epsilon = noise(pick([[], [0], [3], [2, 5]]) + last, dtype) + pick([0, 5]), pick([None, 0.1])
    weight, bias = pick([noise(last, dtype)] + [None] * (len(last) == 1)), pick([noise(last, dtype), None])
    axes, wide = tuple(range(-len(last), 0)), x.astype(float)
    y = (wide - wide.mean(axes, keepdims=True)) / np.sqrt(wide.var(axes, keepdims=True) + (epsilon or 1e-5))
    expected = y * (1 if weight is None else weight) + (0 if bias is None else bias)
    return (call("nn.layer_norm", x, weight=weight, bias=bias, epsilon=epsilon), expected,
            ("layer_norm", x, last, weight, bias, epsilon or 1e-5))


@case
def log_softmax(dtype):
    x = noise(pick([[], [3], [2, 5]]) + [pick([1, between(2, 40), between(100, 900)])], dtype) * pick([1, 300])
    x[rng.random(x.shape) < 0.05] = -np.inf
    axis, wide = between(0, x.ndim - 1), x.astype(float)
    below = wide - wide.max(axis, keepdims=True)
    expected = below - np.log(np.exp(below).sum(axis, keepdims=True))
    return call("nn.log_softmax", x, axis=axis + 1), expected, ("log_softmax", x, axis)


@case
def gelu(dtype):
    x = noise(pick([[0], [7], [3, between(1, 200)]]), dtype) * pick([0.01, 1, 30])
    return call("nn.gelu", x), x * special.ndtr(x.astype(float)), ("gelu", x)


@case
def attention(dtype):
    heads, features = pick([[], [2], [2, 3]]), between(1, 9)
    queries, keys = (pick([1, between(2, 9), between(2, 9), between(60, 140)]) for _ in range(2))
    shared = pick([heads, heads[:-1] + [1] * bool(heads)])
    q, k, v = (noise(shape, dtype) / 2 for shape in
               [heads + [queries, features], shared + [keys, features], shared + [keys, between(1, 9)]])
    shape = pick([[queries, keys], [1, keys], heads + [queries, keys]])
    mask = pick([None, None, rng.random(shape) < 0.6, noise(shape, dtype)])
    causal = mask is None and pick([False, True])
    scores = q.astype(float) @ k.swapaxes(-1, -2) / features**0.5
    seen = np.tri(queries, keys, dtype=bool) if causal else mask
    if seen is not None:
        scores = np.where(seen, scores, -np.inf) if seen.dtype == bool else scores + seen
    expected = np.nan_to_num(special.softmax(scores, -1)) @ v
    return (call("nn.attention", q, k, v, mask=mask, causal=causal), expected,
            ("scaled_dot_product_attention", q, k, v, mask, 0.0, causal))


@case
def conv2d(dtype):
    groups, channels, filters = pick([(between(1, 4), between(1, 4), pick([1, 2, 5, 34])), (between(2, 40), 1, 1)])
    size, dilation, is_same = pair(1, 5), pair(1, 2), pick([False, True])
    totals = [(length - 1) * step for length, step in zip(size, dilation)]
    stride, padding = ([1, 1], "same") if is_same else (pair(1, 3), pair(0, 3))
    widths = [(total // 2, total - total // 2) for total in totals] if is_same else [(each, each) for each in padding]
    sides = [max(total + 1 - sum(width), 1) + pick([0, 2, more]) for total, width, more in zip(totals, widths, [5, 20])]
    batch = pick([[], [0], [1], [2]])
    x, w = noise(batch + [groups * channels] + sides, dtype), noise([groups * filters, channels] + size, dtype) / 8
    bias = pick([None, noise([len(w)], dtype)])
    seen = windows(x.reshape(batch + [groups, channels] + sides), size, stride, widths, 0, dilation)
    expected = np.einsum("...gcyxij,gfcij->...gfyx", seen, w.reshape([groups, filters, channels] + size))
    expected = expected.reshape(*batch, len(w), *expected.shape[-2:]) + (0 if bias is None else bias[:, None, None])
    return (call("conv2d", x, w, stride=stride, padding=padding, dilation=dilation, groups=groups, bias=bias), expected,
            ("conv2d", x, w, bias, stride, padding, dilation, groups))


for number in range(int(sys.argv[2])):
    dtype = pick(["float32", "float64"])
    source, expected, (name, *arguments) = CASES[number % len(CASES)](dtype)
    tolerance = 256 * float(np.finfo(dtype).eps)
    if torch:
        arguments = [torch.from_numpy(each) if isinstance(each, np.ndarray) else each for each in arguments]
        form, expected = expected, getattr(torch.nn.functional, name)(*arguments).numpy()
        np.testing.assert_allclose(form, expected, tolerance, tolerance, err_msg=name)
    print(source, dtype, lua(expected.shape), expected.astype(dtype).tobytes().hex(), tolerance, tolerance, sep="\t")
print("the peer is", f"PyTorch {torch.__version__}" if torch else "the NumPy forms", file=sys.stderr)
