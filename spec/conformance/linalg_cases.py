"""Prints random calls of st.linalg with NumPy's results, in the form that numpy_cases.lua runs.

usage: linalg_cases.py SEED COUNT
"""

import numpy as np
from numpy import linalg

from everyday_cases import COMPLEX, FLOATS, array, between, broadcastable, call, main, pick, result_of

DTYPES = FLOATS + COMPLEX + ["int16"]
CASES = []
case = CASES.append


def length():
    return pick([0, 1, 2, 2, 3, 3, 3, 4, 5, 8, 9, 12, between(10, 40)])


def batch():
    return [pick([0, 1, 2, 2, 3, 3, 3]) for _ in range(pick([0, 0, 1, 2]))]


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def regular(rows, columns):
    """Gives well-conditioned matrices of full rank, whose rows need exchanging."""
    a = array(batch() + [rows, columns], DTYPES)
    weight = 12 + 12 * int(max(rows, columns) ** 0.5)
    return a + weight * np.eye(rows, columns, dtype=a.dtype)[::-1]


def square():
    return regular(*[length()] * 2)


def sides(a):
    rows = a.shape[-2]
    return array(pick([[rows], broadcastable(a.shape[:-2]) + [rows, between(0, 3)]]), [a.dtype, "float64", "complex64"])


def of(name, *arguments, **settings):
    return call("linalg." + name, *arguments, **settings)


@case
def solve():
    a = square()
    b = sides(a)
    dtype = np.result_type(a, b)
    return of("solve", a, b), linalg.solve(a.astype(dtype), b.astype(dtype)), True


@case
def of_one_square_matrix():
    name, a = pick(["inv", "det"]), square()
    if name == "det" and a.shape[-1] > 12:
        place = between(1, 2)
        return result_of(of("slogdet", a), place), linalg.slogdet(a)[place - 1], True
    return of(name, a), getattr(linalg, name)(a), True


@case
def cholesky():
    root, upper = square(), pick([False, True])
    a = root @ adjoint(root)
    return of("cholesky", a, upper=upper), linalg.cholesky(a, upper=upper), True


@case
def qr():
    a, mode, place = regular(length(), length()), pick(["reduced", "complete"]), between(1, 2)
    return result_of(of("qr", a, mode=mode), place) + ":abs()", abs(linalg.qr(a, mode)[place - 1]), True


@case
def singular_values():
    a = array(batch() + [length(), length()], DTYPES)
    source = pick([of("svdvals", a), result_of(of("svd", a, full_matrices=pick([False, True])), 2)])
    return source, linalg.svdvals(a), True


@case
def eigenvalues():
    a = array(batch() + [length()] * 2, DTYPES)
    if between(0, 1):
        return pick([of("eigvalsh", a), result_of(of("eigh", a), 1)]), linalg.eigvalsh(a), True
    # A normal matrix has well-conditioned eigenvalues.
    a = a - adjoint(a) + np.eye(a.shape[-1], dtype=a.dtype)
    source = pick([of("eigvals", a), result_of(of("eig", a), 1)])
    return source + ":imag():sort()", np.sort(linalg.eigvals(a).imag), True


@case
def least_squares():
    a = regular(length(), length())
    if between(0, 1):
        return of("pinv", a), linalg.pinv(a.astype(np.result_type(a, 1.0))), True
    b = sides(a)
    dtype = np.result_type(a, b, 1.0)
    return of("lstsq", a, b), linalg.pinv(a.astype(dtype)) @ b, True


@case
def rank():
    a = regular(between(1, 9), between(1, 9))
    a = np.concatenate([a, a], axis=pick([-1, -2]))
    return of("matrix_rank", a), np.asarray(linalg.matrix_rank(a), "int64"), False


@case
def power():
    a, exponent = square(), between(-3, 5)
    return of("matrix_power", a, exponent), linalg.matrix_power(a.astype(np.result_type(a, 1.0)), exponent), True


def with_infinity(source):
    return source.replace("ord = inf", "ord = 1/0").replace("ord = -inf", "ord = -1/0")


@case
def vector_norm():
    t = array([between(1, 9) for _ in range(between(1, 3))], DTYPES)
    order, keepdims = pick([2, 2, 1, 0, 3, 0.5, -1, -2, np.inf, -np.inf]), pick([False, True])
    axes = pick([None, [between(0, t.ndim - 1)], sorted({0, t.ndim - 1})])
    source = of("vector_norm", t, ord=order, keepdims=keepdims, axis=axes and [axis + 1 for axis in axes])
    return with_infinity(source), linalg.vector_norm(t, ord=order, keepdims=keepdims, axis=axes and tuple(axes)), True


@case
def matrix_norm():
    a = array(batch() + [between(1, 9), between(1, 9)], DTYPES)
    settings = {"ord": pick(["fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf]), "keepdims": pick([False, True])}
    return with_infinity(of("matrix_norm", a, **settings)), linalg.matrix_norm(a, **settings), True


@case
def cross():
    shape = batch()
    a, b = array(shape + [3], FLOATS + COMPLEX), array(broadcastable(shape) + [3], DTYPES)
    return of("cross", a, b), linalg.cross(a, b), True


@case
def diagonal():
    a, offset = array(batch() + [length(), length()]), between(-3, 3)
    return of("diagonal", a, offset=offset), linalg.diagonal(a, offset=offset), False


main(CASES)
