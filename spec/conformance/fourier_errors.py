"""Saves random lines, their transforms in long double, and the error that SciPy makes on each.

usage: fourier_errors.py SEED FILE.npz [LENGTH...]
"""

import itertools
import sys

import numpy as np
from scipy import fft

# These are powers, smooth lengths, and primes and their multiples on either side of the largest radix.
LENGTHS = [8, 15, 49, 60, 97, 127, 131, 251, 256, 257, 262, 1000, 3 * 211, 4096, 10007, 127 * 128, 131 * 256, 44100, 1 << 16]
NAMES = ["fft", "ifft", "rfft", "irfft"]
LEAST_SAMPLE = 4096

rng = np.random.default_rng(int(sys.argv[1]))
saved = {}
for n, name, part in itertools.product(list(map(int, sys.argv[3:])) or LENGTHS, NAMES, ["float32", "float64"]):
    shape = -(-LEAST_SAMPLE // n), n // 2 + 1 if name == "irfft" else n
    x = rng.normal(size=shape).astype(part)
    if name != "rfft":
        x = x + 1j * rng.normal(size=shape).astype(part)
    transform = getattr(fft, name)
    exact, result = transform(x.astype(np.result_type(x, np.longdouble)), n), transform(x, n)
    high, error = exact.astype(result.dtype), float(np.sqrt((abs(result - exact) ** 2).sum()))
    arrays = {"x": x, "high": high, "low": (exact - high).astype(high.dtype), "error": np.array(error)}
    saved |= {f"{name} {n} {part} {key}": values for key, values in arrays.items()}
np.savez(sys.argv[2], **saved)
