"""Saves inputs for the complex functions, with what the C library gives for them in long double.

usage: complex_functions.py SEED FILE.npz
"""

import sys
import warnings

import numpy as np

COUNT = 20000
NAMES = "sqrt exp log log2 log10 sin cos tan asin acos atan sinh cosh tanh asinh atanh abs angle".split()


def from_parts(re, im):
    result = np.empty(len(re), np.result_type(re, np.complex64))
    result.real, result.imag = re, im
    return result


def inputs(rng, part):
    """Every pair of special parts, and random parts of every size, of sizes near 1, and near ±1."""
    facts = np.finfo(part)
    special = np.array([0, 0.5, 1, 2, np.log(facts.max) + 0.25, facts.max, facts.tiny, np.inf], part)
    special = np.concatenate([special, -special, [part(np.nan)]])

    def parts():
        least, most = np.log2(facts.smallest_subnormal), facts.maxexp - 0.001
        sizes = [np.exp2(rng.uniform(least, most, COUNT)), np.exp2(rng.uniform(-30, 30, COUNT)),
                 rng.uniform(0, 4, COUNT), 1 + rng.normal(size=COUNT) * np.exp2(rng.uniform(-facts.nmant, 0, COUNT))]
        return (np.choose(rng.integers(4, size=COUNT), sizes) * rng.choice([-1, 1], COUNT)).astype(part)

    return from_parts(np.concatenate([np.repeat(special, len(special)), parts()]),
                      np.concatenate([np.tile(special, len(special)), parts()]))


def expm1(z):
    x, y, power = z.real, z.imag, np.exp(z)
    near = np.expm1(x) * np.cos(y) - 2 * np.sin(y / 2) ** 2
    return from_parts(np.where(abs(x) < 1, near, power.real - 1), power.imag)


def acosh(z):
    """The standard gives acosh(0 + NaN i) an imaginary part, which older versions of C did not."""
    return np.where((z.real == 0) & np.isnan(z.imag), complex(np.nan, np.pi / 2), np.acosh(z))


def log1p(z):
    x, y = z.real, z.imag
    plain = np.log(from_parts(1 + x, y))
    return from_parts(np.where(abs(z) < 0.5, np.log1p(x * (2 + x) + y * y) / 2, plain.real), plain.imag)


def main():
    warnings.simplefilter("ignore")
    rng, arrays = np.random.default_rng(int(sys.argv[1])), {}
    functions = {"expm1": expm1, "log1p": log1p, "acosh": acosh,
                 **{name: getattr(np, name) for name in NAMES}}
    for part in (np.float32, np.float64):
        z = inputs(rng, part)
        arrays[z.dtype.name] = z
        for name, function in functions.items():
            exact = function(z.astype(np.clongdouble))
            arrays[f"{name} {z.dtype.name}"] = exact.astype(z.dtype if np.iscomplexobj(exact) else part)
        arrays[f"expm1 {z.dtype.name}"].real += 0  # A real part of 0 is always positive.
    np.savez(sys.argv[2], **arrays)


if __name__ == "__main__":
    main()
