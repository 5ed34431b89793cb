"""Prints random calls of st.signal with SciPy's results, in the form that numpy_cases.lua runs.

usage: signal_cases.py SEED COUNT
"""

import numpy as np
from scipy import signal

from everyday_cases import COMPLEX, FLOATS, array, between, call, dense, lua, main, pick, result_of, rng

REALS = FLOATS * 2 + ["int16"]
TYPES = ["lowpass", "highpass", "bandpass", "bandstop"]
CASES = []
case = CASES.append


def of(name, *arguments, **settings):
    return call("signal." + name, *arguments, **settings)


def lines(length, dtypes=REALS + COMPLEX):
    """Gives a signal, its axis as SciPy counts it, and the same as Striate's setting."""
    shape = [pick([1, 2, 2, 3, 5]) for _ in range(pick([0, 1, 1, 2]) if length < 400 else between(0, 1))]
    axis = pick([len(shape), between(0, len(shape))])
    shape.insert(axis, length)
    return array(shape, dtypes), axis, pick([axis + 1, axis - len(shape)] + [None] * (axis == len(shape) - 1))


def inexact(*arrays):
    dtype = np.result_type(*arrays)
    return dtype if dtype.kind in "fc" else np.dtype("float64")


def widened(x):
    return x.astype(np.result_type(x, np.float64))


def band():
    """Gives a cutoff, its settings, and the same as SciPy's keywords."""
    kind, rate = pick(TYPES), pick([None, 200, 44100.0])
    cutoffs = sorted((rng.choice(45, 2, replace=False) * 0.02 + rng.uniform(0.04, 0.05, 2)) * (rate or 2) / 2)
    cutoff = [float(each) for each in cutoffs] if kind.startswith("band") else float(pick(cutoffs))
    return cutoff, {"type": kind, "rate": rate}, rate or 2


def sections():
    """Spreads the gain over the sections, so that the state is of the signal's size."""
    radii, angles = rng.uniform(0.2, 0.8, (2, between(1, 6))), rng.uniform(0, np.pi, 6)
    rows = [[*rng.uniform(-0.5, 0.5, 3), 1, -2 * r * np.cos(angle), r * r] for r, angle in zip(radii[0], angles)]
    return pick([np.array(rows), signal.butter(between(1, 5), 0.4, output="sos")]).astype(pick(FLOATS))


def with_state(name, coefficients, x, state, axis, place):
    """Gives source for the result of a filter that starts from a state, or for its final state."""
    source = f"st.signal.{name}({', '.join(map(lua, coefficients + [x]))}, {{state = z, axis = {axis or -1}}})"
    return f"(function(z) return ({{{source}, z}})[{place}] end)({dense(state)})"


@case
def convolve():
    name, mode = pick(["convolve", "correlate"]), pick(["full", "same", "valid"])
    length, taps = pick([(between(1, 40), between(1, 40))] * 6 + [(between(1000, 2000), between(300, 1500))])
    x, axis, setting = lines(length)
    h = array([taps], [x.dtype, x.dtype, "float64", "complex64"])
    expected = np.apply_along_axis(lambda line: getattr(signal, name)(widened(line), widened(h), mode), axis, x)
    dtype = np.result_type(x, h)
    return of(name, x, h, mode=mode, axis=setting), (expected if dtype.kind != "i" else expected.round()).astype(dtype), True


@case
def convolve_channels():
    length, taps = pick([(between(1, 30), between(1, 30))] * 4 + [(1500, 200)])
    x, h = array([pick([1, 2]), length], FLOATS), array([2, taps], FLOATS)
    expected = signal.fftconvolve(widened(x), widened(h), axes=-1)
    return of("convolve", x, h), expected.astype(inexact(x, h)), True


@case
def window():
    name, length, symmetric = pick(["hann", "hamming", "blackman", "kaiser"]), between(1, 70), pick([True, False])
    beta = pick([0, 0.5, 5, 8.6, 14, 90]) if name == "kaiser" else None
    expected = signal.get_window(name if beta is None else (name, beta), length, not symmetric)
    return of("window", name, length, symmetric=symmetric, beta=beta), expected, True


@case
def butter():
    order, (cutoff, settings, rate) = between(1, 9), band()
    expected = signal.butter(order, cutoff, settings["type"], fs=rate, output="sos")
    # The gain may be tiny, so it is compared by its logarithm too.
    if pick([True, False, False]):
        return of("butter", order, cutoff, **settings) + "[1]:narrow(1, 1, 1):log()", np.log(expected[0, :1]), True
    return of("butter", order, cutoff, **settings), expected, True


@case
def firwin():
    cutoff, settings, rate = band()
    taps = between(1, 60) | (settings["type"] in ("highpass", "bandstop"))
    return of("firwin", taps, cutoff, **settings), signal.firwin(taps, cutoff, pass_zero=settings["type"], fs=rate), True


@case
def sosfilt():
    sos, (x, axis, setting) = sections(), lines(pick([between(1, 40)] * 4 + [between(250, 600)]))
    shape = [len(sos), *x.shape[:axis], 2, *x.shape[axis + 1 :]]
    state, place = array(shape, [widened(x).dtype]), between(0, 2)
    y, final = signal.sosfilt(widened(sos), widened(x), axis, state * (place > 0))
    if place == 0:
        return of("sosfilt", sos, x, axis=setting), y.astype(inexact(sos, x)), True
    return with_state("sosfilt", [sos], x, state, setting, place), [y.astype(inexact(sos, x)), final][place - 1], True


@case
def lfilter():
    b = array([pick([1, 2, 3, 5, 8, 40])], FLOATS) / 4
    a = np.atleast_1d(np.poly(rng.uniform(-0.5, 0.5, pick([0, 0, 1, 2, 4]))) * pick([1, -2, 0.75])).astype(b.dtype)
    x, axis, setting = lines(pick([between(1, 40)] * 6 + [between(1000, 1200)]))
    state = array([*x.shape[:axis], max(len(a), len(b)) - 1, *x.shape[axis + 1 :]], [widened(x).dtype])
    place = between(0, 2) if state.size else 0
    if place == 0:
        y = signal.lfilter(widened(b), widened(a), widened(x), axis)
        return of("lfilter", b, a, x, axis=setting), y.astype(inexact(b, x)), True
    y, final = signal.lfilter(widened(b), widened(a), widened(x), axis, state)
    return with_state("lfilter", [b, a], x, state, setting, place), [y.astype(inexact(b, x)), final][place - 1], True


@case
def sosfiltfilt():
    sos, (x, axis, setting) = sections(), lines(between(40, 90))
    expected = signal.sosfiltfilt(widened(sos), widened(x), axis)
    return of("sosfiltfilt", sos, x, axis=setting), expected.astype(inexact(sos, x)), True


@case
def resample():
    up, down = pick([(between(1, 6), between(1, 6))] * 3 + [(160, 147), (147, 320), (1, 50), (30, 1), (1001, 1000)])
    x, axis, setting = lines(between(1, 40) if up > 9 * down else pick([between(1, 60)] * 3 + [between(400, 1500)]))
    return of("resample", x, up, down, axis=setting), signal.resample_poly(widened(x), up, down, axis).astype(inexact(x)), True


def framing():
    size = pick([2, 4, 7, 16, 30])
    return size, between(1, size), pick(["hann", "hamming", "blackman"])


@case
def stft():
    size, hop, name = framing()
    x, axis, setting = lines(between(size, 3 * size), REALS)
    z = signal.stft(widened(x), 1, name, size, size - hop, boundary=None, padded=False, axis=axis)[2]
    z = np.moveaxis(z, -1, axis) * signal.get_window(name, size).sum()
    return of("stft", x, size, hop=hop, window=name, axis=setting), z.astype(np.result_type(inexact(x), 1j)), True


@case
def istft():
    size, hop, _ = framing()
    z, window = array([2, between(1, 6), size // 2 + 1], COMPLEX), rng.uniform(0.5, 1, size)
    x = signal.istft(widened(z) / window.sum(), 1, window, size, size - hop, boundary=False, time_axis=1, freq_axis=2)[1]
    if pick([True, False]):
        return of("istft", z.transpose(1, 2, 0), size, hop=hop, window=window, axis=1), x.T.astype(z.real.dtype), True
    return of("istft", z, size, hop=hop, window=window), x.astype(z.real.dtype), True


@case
def welch():
    size, rate, place = pick([1, 2, 3, 8, 15, 64]), pick([None, 0.5, 8]), pick([1, 2, 2])
    x, axis, setting = lines(between(1, 150), REALS)
    frequencies, power = signal.welch(widened(x), rate or 1, nperseg=size, axis=axis)
    return result_of(of("welch", x, size, rate=rate, axis=setting), place), [frequencies, power.astype(inexact(x))][place - 1], True


@case
def find_peaks():
    distance = pick([None, None, 1, 2.5, 4, 30])
    # SciPy leaves open which of two equal peaks `distance` keeps.
    x = array([between(0, 200)], FLOATS if distance else REALS + ["int8", "uint64"], specials=not distance)
    x = pick([x, np.repeat(x, rng.integers(1, 4, len(x))), x.cumsum() if x.dtype.kind == "f" else x])
    settings = {"height": pick([None, 0, 1.5, [-1, 3]]), "prominence": pick([None, 0, 2, 6, [1, 5]]), "distance": distance}
    return of("find_peaks", x, **settings), signal.find_peaks(x, **settings)[0] + 1, False


main(CASES)
