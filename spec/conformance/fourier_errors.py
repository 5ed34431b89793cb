"""Saves random lines, their transforms in long double, and the error that SciPy makes on each.

usage: fourier_errors.py SEED FILE.npz [LENGTH...]
"""

import sys

import numpy as np
from scipy import fft

# These are powers, smooth lengths, and primes and their multiples on either side of the largest radix.
LENGTHS = [8, 15, 49, 60, 97, 127, 131, 256, 262, 1000, 3 * 211, 4096, 10007, 127 * 128, 131 * 256, 44100, 1 << 16]
LEAST_SAMPLE = 4096

rng = np.random.default_rng(int(sys.argv[1]))
saved = {}
for n in list(map(int, sys.argv[3:])) or LENGTHS:
    for name in ["fft", "ifft", "rfft", "irfft"]:
        shape = -(-LEAST_SAMPLE // n), n // 2 + 1 if name == "irfft" else n
        x = rng.normal(size=shape).astype("float32")
        if name != "rfft":
            x = x + 1j * rng.normal(size=shape).astype("float32")
        transform = getattr(fft, name)
        exact = transform(x.astype(np.result_type(x, np.longdouble)), n)
        results = [transform(x, n), transform(x.astype(np.result_type(x, np.float64)), n)]
        high = exact.astype(results[1].dtype)
        errors = [float(np.sqrt((abs(result - exact) ** 2).sum())) for result in results]
        parts = {"x": x, "high": high, "low": (exact - high).astype(high.dtype), "errors": np.array(errors)}
        saved |= {f"{name} {n} {part}": values for part, values in parts.items()}
np.savez(sys.argv[2], **saved)
