"""Fits the polynomials and tables of the float functions, and prints them as function_tables.h.

It needs mpmath and NumPy. Run `make format` on its output. The error of each fit goes to
stderr, in roundings of its dtype.
"""
import sys

import mpmath as mp
import numpy as np

mp.mp.prec = 200
POINTS = 400
TANH_SCALE = 1.5  # as in attempt_tanh


class Precision:
    def __init__(self, bits, entries):
        self.bits = bits
        self.digits = self.pick(24, 53)
        self.entries = entries

    def pick(self, for_float32, for_float64):
        return for_float32 if self.bits == 32 else for_float64

    def round(self, value):
        with mp.workprec(self.digits):
            return +value

    def add_to_bits(self, value, steps):
        """Adds to the leading bits of a float's fraction, which may carry into its exponent."""
        bits = self.pick(np.float32, np.float64)(value).view(self.pick(np.int32, np.int64))
        bits += steps * 2 ** (self.digits - 1) // self.entries
        return bits.view(self.pick(np.float32, np.float64))

    def braces(self, values):
        texts = [str(np.float32(v)) + "F" if self.bits == 32 else repr(float(v)) for v in values]
        return "{" + ", ".join(texts) + "}"

    def table(self, comment, name, values):
        print(f"/* {comment} */")
        print(f"static const {self.pick('float', 'double')} NAME({name})[] = {self.braces(values)};")


def minimax(basis, wanted):
    """Returns the factors of the columns that come nearest to `wanted`, by Lawson's iteration."""
    orthogonal, triangle = np.linalg.qr(basis)
    weights = np.ones(len(wanted))
    for _ in range(150):
        roots = np.sqrt(weights)
        factors = np.linalg.lstsq(orthogonal * roots[:, None], wanted * roots, rcond=None)[0]
        weights *= np.abs(orthogonal @ factors - wanted) + 1e-300
        weights = weights / weights.max() + 1e-12
    return np.linalg.solve(triangle, factors)


def polynomial(precision, name, count, function, weight, low, high):
    """Returns a polynomial for `function`, whose error times `weight` is least.

    Each coefficient is rounded in turn, and the later ones make up for that.
    """
    low, high = mp.mpf(low), mp.mpf(high)
    points = [low + (high - low) * mp.sin(mp.pi * (i + 0.5) / (2 * POINTS)) ** 2 for i in range(POINTS)]
    weights = [abs(weight(x)) for x in points]
    errors = [function(x) * w for x, w in zip(points, weights)]
    columns = [[x**k * w for x, w in zip(points, weights)] for k in range(count)]
    terms = [mp.mpf(0)] * count

    def move(k, step):
        terms[k] += step
        errors[:] = [error - step * value for error, value in zip(errors, columns[k])]

    for first in [0, 0] + list(range(count)):
        steps = minimax(np.array(columns[first:], float).T, np.array(errors, float))
        for k, step in enumerate(steps, first):
            move(k, mp.mpf(step))
        move(first, precision.round(terms[first]) - terms[first])
    worst = max(map(abs, errors)) * 2**precision.digits
    print(f"float{precision.bits} {name}: {float(worst):.3f}", file=sys.stderr)
    return terms


def fit(precision, comment, name, counts, function, weight, low, high):
    terms = polynomial(precision, name, precision.pick(*counts), function, weight, low, high)
    interval = f"[{float(low):.4g}, {float(high):.4g}]"
    precision.table(f"This gives {comment} on {interval}.", name, terms)


def exponentials(p):
    exact = [mp.mpf(2) ** (mp.mpf(j) / p.entries) for j in range(p.entries)]
    powers = [p.round(power) for power in exact]
    p.table(f"Entry j is 2^(j / {p.entries}), less j in the leading bits of its fraction.",
            "exp_powers", [p.add_to_bits(power, -j) for j, power in enumerate(powers)])
    p.table("These are the logarithms of the factors that those powers lost in rounding.",
            "exp_tails", [p.round(mp.log(a / b)) for a, b in zip(exact, powers)])
    reach = mp.log(2) / (2 * p.entries) * 1.001
    fit(p, "(exp(r) - 1 - r) / r^2", "exp_terms", (3, 6 if p.entries == 16 else 8),
        lambda r: (mp.expm1(r) - r) / r**2, lambda r: r, -reach, reach)


def error_function(p):
    # The rounding errors grow with x, which leaves less for the fit there.
    fit(p, "erf(x) / x - 1 for x^2", "erf_terms", (None, 12),
        lambda w: mp.erf(mp.sqrt(w)) / mp.sqrt(w) - 1, lambda w: 1 + 6 * w, 0, 0.875**2)
    fit(p, "log(erfc(x)) + x^2 for x - 7/8", "erfc_terms", (None, 19),
        lambda t: mp.log(mp.erfc(t + 0.875)) + (t + 0.875) ** 2, lambda t: mp.erfc(t + 0.875),
        0, 6 - 0.875)


def erfc_pieces(p):
    """Fits a polynomial to g(x) = log(erfc(x)) + x^2 on each part of a power of 2 of x + 1."""
    def g(x):
        return mp.log(mp.erfc(x)) + x * x

    parts, count = p.entries // 4, p.pick(7, 12)
    edges = [2 ** (j // parts) * (1 + mp.mpf(j % parts) / parts) - 1 for j in range(p.entries + 1)]
    pieces = []
    for low, high in zip(edges, edges[1:]):
        # A centre whose g is very nearly a float needs no low part for that.
        nearby = [p.round((low + high) / 2 * (1 + mp.mpf(i) / 2**16)) for i in range(-500, 500)]
        centre = min(nearby, key=lambda c: abs(g(c) - p.round(g(c)))) if low else 0
        terms = polynomial(p, "erfc", count, lambda t: (g(centre + t) - g(centre)) / t, lambda t: t,
                           low * 0.9999 - centre, high * 1.0001 - centre)
        pieces.append([centre, p.round(g(centre))] + terms)
    # The bits of 1 pick the entry that is `parts` from the end.
    rows = list(zip(*(pieces[parts:] + pieces[:parts])))
    p.table("These are the centres c of the pieces of g(x) = log(erfc(x)) + x^2.", "erfc_centres", rows[0])
    p.table("These are g(c).", "erfc_bases", rows[1])
    print("/* Row k has term k of each piece's (g(c + t) - g(c)) / t. */")
    print(f"static const {p.pick('float', 'double')} NAME(erfc_slopes)[][{p.entries}] = "
          f"{{{', '.join(map(p.braces, rows[2:]))}}};")


def logarithms(p):
    inverses, ends = [], []
    for j in range(p.entries):
        low = 1 + mp.mpf(j - 0.25 if j else -0.125) / p.entries
        high = 1 + mp.mpf(j + 0.75) / p.entries
        # With an inverse of so few bits, z * inverse - 1 is exact if it is below 2 / steps.
        choices = [(max(abs(low * k / steps - 1), abs(high * k / steps - 1)), mp.mpf(k) / steps, steps)
                   for steps in (16, 32, 64, 128) for k in range(steps // 2, steps + 1)]
        inverse = min(c for c in choices if c[0] <= mp.mpf(2) / c[2])[1]
        # On both sides of 1, no other term may cancel r.
        inverse = {0: mp.mpf(1), p.entries - 1: mp.mpf(0.5)}.get(j, inverse)
        inverses.append(inverse)
        ends += [low * inverse - 1, high * inverse - 1]
    p.table(f"Entry j is a c near 1 / (1 + j / {p.entries}), plus j in the leading bits of its fraction. "
            "c is so short that z c - 1 is exact for each z that picks it.",
            "log_inverses", [p.add_to_bits(inverse, j) for j, inverse in enumerate(inverses)])
    grid = 2 ** p.pick(16, 42)
    step = mp.nint(mp.log(2) * grid) / grid / p.entries
    highs = [mp.nint(-mp.log(inverse) * grid) / grid - j * step for j, inverse in enumerate(inverses)]
    lows = [-mp.log(inverse) - j * mp.log(2) / p.entries - highs[j] for j, inverse in enumerate(inverses)]
    p.table(f"Entry j is the leading bits of -log(c) - j log(2) / {p.entries}.", "log_highs", highs)
    p.table("These are what those lack.", "log_lows", [p.round(low) for low in lows])
    fit(p, "(log(1 + r) - r) / r^2", "log_terms", (5, 9),
        lambda r: (mp.log1p(r) - r) / r**2, lambda r: max(ends), min(ends), max(ends))
    fit(p, "(1 + e)^(-1/3) for e", "cbrt_terms", (4, 7),
        lambda e: 1 / mp.cbrt(1 + e), lambda e: 1, -0.105, 0.105)


def odd_part(function):
    return lambda w: (function(mp.sqrt(w)) / mp.sqrt(w) - 1) / w


def angles(p):
    fit(p, "(asin(z) - z) / z^3 for z^2", "asin_terms", (5, 12), odd_part(mp.asin), lambda w: w, 0, 0.25)
    fit(p, "(atan(z) - z) / z^3 for z^2", "atan_terms", (5, 12), odd_part(mp.atan), lambda w: w, 0, 0.25)
    # The entries split each power of 2 into equal parts. The first of them reaches down to 0.
    parts = p.entries // 4
    edges = [2 ** (j // parts) * (1 + mp.mpf(j % parts) / parts) / 2 for j in range(p.entries)]
    slopes = [0] + [mp.nint((0.6 * a + 0.4 * b) * 64) / 64 for a, b in zip(edges, edges[1:-1])]
    slopes.append(2 * edges[-2])
    first = p.pick(3, 7)
    slopes = slopes[-first:] + slopes[:-first]
    p.table("Each entry is a slope c near those whose bits pick it, or 0 for those below 1/2.",
            "atan_slopes", slopes)
    p.table("These are their angles.", "atan_highs", [p.round(mp.atan(c)) for c in slopes])
    p.table("These are what those lack.", "atan_lows",
            [p.round(mp.atan(c) - p.round(mp.atan(c))) for c in slopes])
    if p.bits == 32:
        return
    reach = (mp.pi / 4) ** 2 * 1.0001
    fit(p, "(sin(r) - r) / r^3 for r^2", "sin_terms", (0, 6), odd_part(mp.sin), lambda w: w, 0, reach)
    fit(p, "(cos(r) - 1 + r^2 / 2) / r^4 for r^2", "cos_terms", (0, 6),
        lambda w: (mp.cos(mp.sqrt(w)) - 1 + w / 2) / w**2, lambda w: w * w, 0, reach)


def odd_pieces(p, name, function, edges, first_entry, centre_near):
    """Fits a polynomial to each piece of a float32 function whose slope at 0 is near 1."""
    count = 7
    pieces = []
    for low, high in zip(edges, edges[1:]):
        centre = p.round(centre_near((low + high) / 2)) if low else 0
        base = p.round(function(centre))
        terms = polynomial(p, name, count,
                           lambda t: (function(centre + t) - function(centre)) / t - (low == 0),
                           lambda t: t / function(centre + t), low * 0.9999 - centre, high * 1.0001 - centre)
        pieces.append([centre, base] + terms)
    rows = list(zip(*(pieces[-first_entry:] + pieces[:-first_entry])))
    p.table(f"These are the centres c of the pieces of {name}. That of the first piece is 0.",
            f"{name}_centres", rows[0])
    p.table(f"These are {name}(c).", f"{name}_bases", rows[1])
    print(f"/* Row k has term k of each piece's ({name}(c + t) - {name}(c)) / t, less 1 in the first piece. */")
    print(f"static const float NAME({name}_terms)[][8] = {{{', '.join(map(p.braces, rows[2:]))}}};")


def exact_centre(p, function, middle):
    """Returns a centre whose value is so nearly a float that it needs no low part."""
    nearby = [p.round(middle * (1 + mp.mpf(i) / 2**16)) for i in range(-2000, 2000)]
    return min(nearby, key=lambda c: abs(function(c) - p.round(function(c))))


def tanh_pieces(p):
    """A piece is half of a power of 2 of TANH_SCALE x + 1. The bits of 1 pick entry 6."""
    edges = [(2 ** (j // 2) * (1 + mp.mpf(j % 2) / 2) - 1) / TANH_SCALE for j in range(8)] + [9.5]
    # Near 1, so few floats lie in a piece that a search would miss them.
    odd_pieces(p, "tanh", mp.tanh, edges, 6,
               lambda x: mp.atanh(1 - mp.mpf(2) ** -23) if x > 7 else exact_centre(p, mp.tanh, x))


def erf_pieces(p):
    odd_pieces(p, "erf", mp.erf, [mp.mpf(j) / 2 for j in range(9)], 0,
               lambda x: exact_centre(p, mp.erf, mp.erfinv(p.round(mp.erf(x)))))


def half_turns(p):
    """These are in float64, but only as accurate as a float32 result needs."""
    def sine(w):
        return mp.sinpi(mp.sqrt(w)) / mp.sqrt(w)

    def tangent(w):
        return sine(w) / mp.cospi(mp.sqrt(w)) * (0.25 - w)

    for comment, name, count, function in (("sin(pi r) / r", "sin_pi_terms", 5, sine),
                                           ("tan(pi r) (1/4 - r^2) / r", "tan_pi_terms", 6, tangent)):
        fit(p, comment + " for r^2", name, (0, count), function, lambda w: 2**-29 / function(w), 0, 0.25)


print("""/* The tables of the float functions, as .make/fit_functions.py prints them. A list of terms holds
   the coefficients of a minimax polynomial, from the lowest power up. */
""")
single, double = Precision(32, 8), Precision(64, 16)
print("#if BITS == 32")
for tables in exponentials, erf_pieces, erfc_pieces, logarithms, angles, tanh_pieces:
    tables(single)
half_turns(double)
print("#else\n#if ST_HAS_LONG_LOOK_UP")
exponentials(double)
print("#else")
exponentials(Precision(64, 4))
print("#endif")
for tables in error_function, erfc_pieces, logarithms, angles:
    tables(double)
print("#endif")
