"""Prints random calls of st.image's filters with the results of OpenCV and SciPy, for numpy_cases.lua.

usage: filter_cases.py SEED COUNT
"""

import math
import sys

import cv2
import numpy as np
from scipy import ndimage

from everyday_cases import between, call, lua, pick, result_of, rng

IN_OPENCV = ["uint8", "uint8", "uint8", "uint16", "int16", "float32", "float64"]
DTYPES = IN_OPENCV + ["int8", "int32", "uint32", "int64", "uint64"]
SCIPY_BORDERS = {"constant": "constant", "edge": "nearest", "reflect": "mirror", "wrap": "wrap"}
OPENCV_BORDERS = {"constant": cv2.BORDER_CONSTANT, "edge": cv2.BORDER_REPLICATE, "reflect": cv2.BORDER_REFLECT_101}

# A case returns Lua source, the peer's result, and whether that may differ by rounding.
CASES = []
case = CASES.append


def picture(dtypes):
    """Gives noise, which is often smaller than a window, and sometimes wider than a block of packets."""
    shape = [pick([1, 2, 3, between(4, 24)]), pick([1, 2, 3, between(4, 24), between(60, 140)])]
    shape += pick([[], [], [1], [2], [3], [4]])
    dtype = np.dtype(pick(dtypes))
    if dtype.kind == "f":
        return rng.uniform(-50, 250, shape).astype(dtype)
    return rng.integers(max(np.iinfo(dtype).min, -10**6), min(np.iinfo(dtype).max, 10**6), shape, dtype, True)


def side():
    return pick([1, 2, 3, 3, 4, 5, 5, 7, 9, between(8, 40)])


def odd_side():
    return side() | 1


def each_channel(function, image):
    planes = [function(plane) for plane in np.moveaxis(np.atleast_3d(image), 2, 0)]
    return np.stack(planes, 2).reshape(image.shape)


def rounded(values, dtype):
    if np.dtype(dtype).kind != "f":
        values = np.clip(np.rint(values), np.iinfo(dtype).min, np.iinfo(dtype).max)
    return values.astype(dtype)


def linear(name, arguments, in_scipy, in_opencv, **settings):
    """Compares a linear filter with one of the peers. SciPy computes in float64, and its result is rounded here."""
    if pick([False, True]):
        image, border = picture(IN_OPENCV), pick(list(OPENCV_BORDERS))
        expected = in_opencv(image, OPENCV_BORDERS[border]).reshape(image.shape)
    else:
        image, border = picture(DTYPES), pick(list(SCIPY_BORDERS))
        settings["dtype"] = pick([None, None, "uint8", "int16", "float32"])
        exact = each_channel(lambda plane: in_scipy(plane.astype(float), SCIPY_BORDERS[border]), image)
        expected = rounded(exact, settings["dtype"] or image.dtype)
    return call("image." + name, image, *arguments, border=border, **settings), expected, True


def weights(*shape):
    values = rng.uniform(-1, 2, shape) * (rng.random(shape) < 0.8)
    return values / max(np.abs(values).sum(), 1)


@case
def filter_():
    kernel = weights(min(side(), 12), min(side(), 12))
    return linear("filter", [kernel], lambda x, mode: ndimage.correlate(x, kernel, mode=mode),
                  lambda x, border: cv2.filter2D(x, -1, kernel, borderType=border))


@case
def filter_separable():
    down, across = weights(side()), weights(side())
    return linear("filter_separable", [down.tolist(), across],
                  lambda x, mode: ndimage.correlate1d(ndimage.correlate1d(x, down, 0, mode=mode), across, 1, mode=mode),
                  lambda x, border: cv2.sepFilter2D(x, -1, across, down, borderType=border))


@case
def gaussian():
    sigma, size = rng.uniform(0.3, 4, 2).tolist(), pick([None, [odd_side(), odd_side()]])
    sides = size or [2 * math.ceil(3 * value) + 1 for value in sigma]

    # GaussianBlur rounds its weights to 8 bits for integers, and ignores a constant border beside a side of 1.
    def in_opencv(x, border):
        down, across = map(cv2.getGaussianKernel, sides, sigma)
        return cv2.sepFilter2D(x, -1, across, down, borderType=border)

    radii = [length // 2 for length in sides]
    return linear("gaussian", [sigma], lambda x, mode: ndimage.gaussian_filter(x, sigma, mode=mode, radius=radii),
                  in_opencv, size=size)


@case
def gaussian_blur():
    image, sigma = picture(["uint8", "float32"]), pick([0.8, 1, 1.5, 2])
    size = 2 * math.ceil(3 * sigma) + 1
    image = image // 4 + 96  # At full contrast, GaussianBlur itself can be two levels from the exact result.
    return call("image.gaussian", image, sigma), cv2.GaussianBlur(image, (size, size), sigma).reshape(image.shape), True


@case
def box():
    size = [side(), side()]
    return linear("box", [size], lambda x, mode: ndimage.uniform_filter(x, size, mode=mode),
                  lambda x, border: cv2.blur(x, size[::-1], borderType=border))


@case
def sobel():
    image, border, axis = picture(IN_OPENCV), pick(list(OPENCV_BORDERS)), between(0, 1)
    depth = cv2.CV_64F if image.dtype == np.float64 else cv2.CV_32F
    expected = cv2.Sobel(image, depth, axis, 1 - axis, borderType=OPENCV_BORDERS[border]).reshape(image.shape)
    return result_of(call("image.sobel", image, border=border), axis + 1), expected, image.dtype.kind == "f"


@case
def median():
    image, size = picture(DTYPES), pick([[3, 3], [5, 5], [min(side(), 11), min(side(), 11)]])
    expected = each_channel(lambda plane: ndimage.median_filter(plane, size, mode="nearest"), image)
    return call("image.median", image, size), expected, False


@case
def median_of_bytes():
    image, size = picture(["uint8"]), odd_side()
    return call("image.median", image, size), each_channel(lambda plane: cv2.medianBlur(plane, size), image), False


def window():
    """Gives the argument of a morphological function, and its footprint."""
    size = [side(), side()]
    if pick([False, True]):
        return size, np.ones(size, bool)
    footprint = rng.random(size) < pick([0.3, 0.9, 0.99])
    footprint[between(0, size[0] - 1), between(0, size[1] - 1)] = True
    return footprint, footprint


@case
def erode_and_dilate():
    image, (argument, footprint), name = picture(IN_OPENCV), window(), pick(["erode", "dilate"])
    expected = getattr(cv2, name)(image, footprint.astype(np.uint8), borderType=cv2.BORDER_REPLICATE)
    return call("image." + name, image, argument), expected.reshape(image.shape), False


@case
def open_and_close():
    """SciPy turns the footprint around to dilate, so its opening is the same and its closing is the dual."""
    image, (argument, footprint), name = picture(DTYPES), window(), pick(["open", "close"])
    sign = 1 if name == "open" else -1
    expected = each_channel(lambda x: sign * ndimage.grey_opening(sign * x.astype(float), footprint=footprint,
                                                                  mode="nearest"), image)
    return call("image." + name, image, argument), expected.astype(image.dtype), False


@case
def integral():
    image = picture(["uint8", "uint16", "float32", "float64"])
    expected = cv2.integral(image, sdepth=cv2.CV_64F)[1:, 1:].reshape(image.shape)
    return call("image.integral", image, dtype="float64"), expected, image.dtype.kind == "f"


@case
def canny():
    image = picture(["uint8"])
    image = cv2.blur(image, [between(1, 5)] * 2).reshape(image.shape)
    low, high = sorted(rng.uniform(0, pick([100, 600]), 2).tolist())
    return call("image.canny", image, low, high), cv2.Canny(image, low, high) > 0, False


for number in range(int(sys.argv[2])):
    source, expected, rounds = CASES[number % len(CASES)]()
    relative = absolute = 0
    if rounds and expected.dtype.kind == "f":
        # OpenCV keeps some weights in float32, whatever the picture's dtype.
        relative = 1e-5 if expected.dtype == np.float32 else 1e-7
        absolute = relative * max(float(np.abs(expected).max()), 250)
    elif rounds:
        relative, absolute = 1e-12, 1
    print(source, expected.dtype, lua(expected.shape), expected.tobytes().hex(), relative, absolute, sep="\t")
