"""Prints random calls of st.fft with NumPy's results, in the form that numpy_cases.lua runs.

usage: fourier_cases.py SEED COUNT
"""

import random

import numpy as np

from everyday_cases import COMPLEX, FLOATS, array, axis_of, between, call, main, pick

REALS = FLOATS * 3 + ["int16", "uint8", "bool"]
NORMS = [None, None, "backward", "ortho", "forward"]
CASES = []
case = CASES.append


def length():
    return pick([1, 2, 3, 4, 8, 16, 64, between(1, 40), between(1, 40), between(40, 700)])


def values(name, ndim):
    shape = [length()] + [pick([1, 2, 3, 5, 8, 17]) for _ in range(ndim - 1)]
    random.shuffle(shape)
    while np.prod(shape) > 3000:
        shape[np.argmax(shape)] //= 2
    return array(shape, REALS if name.startswith(("rfft", "ihfft")) else REALS + COMPLEX * 6)


def maybe(value):
    return pick([None, value])


@case
def along_one_axis():
    name = pick(["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"])
    x, norm = values(name, between(1, 3)), pick(NORMS)
    ours, theirs = pick([(None, -1), axis_of(x.ndim)])
    n = between(1, 2 * x.shape[theirs] + 2)
    n = n if x.shape[theirs] == 1 else maybe(n)
    expected = getattr(np.fft, name)(x if x.dtype.kind in "fc" else x.astype(float), n, theirs, norm)
    return call(f"fft.{name}", x, n=n, axis=ours, norm=norm), expected, True


@case
def along_several_axes():
    name = pick(["fft", "ifft", "rfft", "irfft"]) + pick("2n")
    x, norm = values(name, between(2, 4)), pick(NORMS)
    axes = random.sample(range(x.ndim), 2 if name[-1] == "2" else between(1, x.ndim))
    is_given = pick([False, True])
    if not is_given:
        axes = list(range(x.ndim - len(axes), x.ndim))
    shape = [pick([-1, between(1, x.shape[axis] + 3)]) for axis in axes]
    if x.shape[axes[-1]] > 1 and (is_given or name[-1] == "2" or len(axes) == x.ndim):
        shape = maybe(shape)
    lengths = shape and [x.shape[axis] if n == -1 else n for n, axis in zip(shape, axes)]
    expected = getattr(np.fft, name)(x if x.dtype.kind in "fc" else x.astype(float), lengths, axes, norm)
    given = [axis + 1 for axis in axes] if is_given else None
    return call(f"fft.{name}", x, shape=shape, axes=given, norm=norm), expected, True


@case
def frequencies_and_shifts():
    name = pick(["fftfreq", "rfftfreq", "fftshift", "ifftshift"])
    if name.endswith("freq"):
        n, spacing = length(), pick([1, 0.1, 1 / 44100, -3])
        return call(f"fft.{name}", n, spacing=spacing), getattr(np.fft, name)(n, spacing), True
    x = values(name, between(1, 3))
    axes = maybe(random.sample(range(x.ndim), between(1, x.ndim)))
    return call(f"fft.{name}", x, axes=axes and [axis + 1 for axis in axes]), getattr(np.fft, name)(x, axes), False


main(CASES)
