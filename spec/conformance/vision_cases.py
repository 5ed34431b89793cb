"""Prints random resizes, warps, colour conversions and measurements with the results of OpenCV, SciPy and Pillow, for
numpy_cases.lua.

usage: vision_cases.py SEED COUNT
"""

import sys

import cv2
import numpy as np
from PIL import Image
from scipy import ndimage

from everyday_cases import between, call, lua, pick, result_of, rng

OPENCV_BORDERS = {"constant": cv2.BORDER_CONSTANT, "edge": cv2.BORDER_REPLICATE, "reflect": cv2.BORDER_REFLECT_101,
                  "wrap": cv2.BORDER_WRAP}
SCIPY_BORDERS = {"constant": "grid-constant", "edge": "nearest", "reflect": "mirror", "wrap": "grid-wrap"}
OPENCV_MODES = {"linear": cv2.INTER_LINEAR, "cubic": cv2.INTER_CUBIC}

# A case returns Lua source, the peer's result, and the absolute difference that is allowed.
CASES = []


def case(function):
    CASES.append(function)
    return function


def size():
    return [pick([1, 2, 3, between(4, 24), between(4, 80)]), pick([1, 2, 3, between(4, 24), between(30, 100)])]


def picture(dtypes, channels=([], [], [1], [2], [3], [3], [4], [6])):
    """Gives noise from 0 to 255, which is often smaller than a window."""
    return rng.uniform(0, 256, size() + pick(channels)).astype(pick(dtypes))


def mask():
    return rng.random([size()[0], pick(size() + [between(60, 200)])]) < pick([0.1, 0.4, 0.6, 0.9, 0.99])


def each_channel(function, image):
    planes = [function(np.ascontiguousarray(plane)) for plane in np.moveaxis(np.atleast_3d(image), 2, 0)]
    return np.stack(planes, -1) if image.ndim == 3 else planes[0]


def slack(image, of_floats):
    return of_floats if image.dtype.kind == "f" else 1


@case
def resize_by_area():
    image = picture(["uint8", "uint16", "float32", "float64"])
    # OpenCV takes true means only if both sides shrink, or both grow.
    grows = pick([False, False, True])
    shape = [between(side, 2 * side) if grows else pick([between(1, side), max(side // 2, 1)]) for side in image.shape[:2]]
    expected = each_channel(lambda plane: cv2.resize(plane, shape[::-1], interpolation=cv2.INTER_AREA), image)
    return call("resize", image, shape, mode="area"), expected, slack(image, 2e-3)


@case
def resize_smoothly():
    image, shape, mode = picture(["uint8", "uint8", "float32"]), size(), pick(["cubic", "lanczos"])
    kernel = Image.BICUBIC if mode == "cubic" else Image.LANCZOS
    expected = each_channel(lambda plane: np.asarray(Image.fromarray(plane).resize(shape[::-1], kernel)), image)
    return call("resize", image, shape, mode=mode), expected, slack(image, 1e-3)


@case
def resize_by_centres():
    # No centre lies on a boundary if the old sides are odd, and there Pillow's rounding decides.
    image, shape = picture(["uint8", "int32", "float32"]), size()
    image = image[:(len(image) - 1) | 1, :(image.shape[1] - 1) | 1] if min(image.shape[:2]) > 1 else image[:1, :1]
    expected = each_channel(lambda plane: np.asarray(Image.fromarray(plane).resize(shape[::-1], Image.NEAREST)), image)
    return call("resize", image, shape, mode="nearest_centre"), expected, 0


def border_settings():
    border = pick(list(OPENCV_BORDERS))
    return border, pick([None, 77]) if border == "constant" else None


@case
def sample():
    image, (border, value) = picture(["uint8", "int16", "int32", "uint16", "float32", "float64"]), border_settings()
    mode, shape = pick(["nearest", "linear"]), pick([[between(1, 600)], [3, 70], [2, 3, 4]])
    places = [rng.uniform(-side - 2, 2 * side + 2, shape).astype(pick(["float32", "float64"])) for side in image.shape[:2]]
    from_zero = np.array(places, "float64") - 1
    expected = each_channel(lambda plane: ndimage.map_coordinates(
        plane, from_zero, order=int(mode == "linear"), mode=SCIPY_BORDERS[border], cval=value or 0), image)
    tolerance = 0 if mode == "nearest" else slack(image, 1e-4 if image.dtype == np.float32 else 1e-10)
    return call("image.sample", image, *places, mode=mode, border=border, value=value), expected, tolerance


def warped_by_opencv(image, matrix, shape, mode, border, value):
    """Takes a 3 x 3 matrix on (column, row, 1), counted from 0."""
    flags = OPENCV_MODES[mode] | cv2.WARP_INVERSE_MAP
    # Far from the picture, OpenCV's cubic disagrees with its own borders, so those are made beforehand.
    margin = 250 if mode == "cubic" and border in ("reflect", "wrap") else 0
    matrix = np.array([[1, 0, margin], [0, 1, margin], [0, 0, 1]]) @ matrix
    return each_channel(lambda plane: cv2.warpPerspective(
        cv2.copyMakeBorder(plane, *[margin] * 4, OPENCV_BORDERS[border]), matrix, shape[::-1], flags=flags,
        borderMode=OPENCV_BORDERS[border], borderValue=value or 0), image)


@case
def warp():
    image, (border, value), mode = picture(["uint8", "float32"]), border_settings(), pick(list(OPENCV_MODES))
    matrix, shape, is_affine = np.eye(3), size(), pick([False, True])
    matrix[:2] += rng.uniform(-1, 1, (2, 3)) * [0.7, 0.7, 4]
    matrix[2, :2] = 0 if is_affine else rng.uniform(0, 0.01, 2)
    to_ours = np.array([[0, 1, 1], [1, 0, 1], [0, 0, 1]])
    expected = warped_by_opencv(image, np.linalg.inv(to_ours) @ matrix @ to_ours, shape, mode, border, value)
    given = pick([np.array, np.ndarray.tolist])(matrix[:2] if is_affine else matrix)
    return call("image.warp", image, given, shape, mode=mode, border=border, value=value), expected, slack(image, 0.02)


@case
def rotate():
    image, (border, value), mode = picture(["uint8", "float32"]), border_settings(), pick(list(OPENCV_MODES))
    degrees, (height, width) = pick([float(rng.uniform(-400, 400)), 90 * between(-4, 4)]), image.shape[:2]
    turn = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, 1)
    expected = warped_by_opencv(image, np.linalg.inv(np.vstack([turn, [0, 0, 1]])), [height, width], mode, border, value)
    return call("image.rotate", image, degrees, mode=mode, border=border, value=value), expected, slack(image, 0.02)


@case
def convert():
    space, dtype = pick(["grey", "hsv", "ycbcr", "lab"]), pick(["uint8", "float32"])
    name = {"grey": "GRAY", "hsv": "HSV", "ycbcr": "YCrCb", "lab": "Lab"}[space]
    order = [0, 2, 1] if space == "ycbcr" else ...
    rgb = picture([dtype], [[3]])
    rgb = rgb / 256 if dtype == "float32" else rgb
    other = cv2.cvtColor(rgb, getattr(cv2, "COLOR_RGB2" + name))
    ours = other if order is ... else other[..., order]
    if pick([False, True]):
        back = cv2.cvtColor(other, getattr(cv2, f"COLOR_{name}2RGB"))
        return call("image.convert", ours, space, "rgb"), back, slack(rgb, 2e-3 if space == "lab" else 1e-5)
    source = call("image.convert", rgb, "rgb", space)
    if space == "lab":
        # OpenCV interpolates in coarse tables, unless it is given linear light as floats.
        levels = rgb / (255 if dtype == "uint8" else 1)
        light = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
        ours = cv2.cvtColor(light.astype("float32"), cv2.COLOR_LRGB2Lab)
        if dtype == "uint8":
            ours = np.rint(ours * [2.55, 1, 1] + [0, 128, 128]).astype(dtype)
    if space == "hsv" and dtype == "uint8":
        # Hues of 179 and 0 are one level apart, so the distances from 90 are compared.
        centre = np.array([90, 0, 0], "int16")
        return f"({source}:astype 'int16' - {lua(centre)}):abs()", abs(ours - centre), 1
    return source, ours, slack(rgb, {"lab": 0.05, "hsv": 0.02}.get(space, 1e-5))


@case
def otsu():
    image = picture(["uint8", "uint16"], [[]]) // pick([1, 1, 40]) * pick([1, 1, 0])
    level = int(cv2.threshold(image, 0, 1, cv2.THRESH_OTSU)[0])
    spreads = sorted(sum(part.var() * part.size for part in (image[image <= split], image[image > split]))
                     for split in np.unique(image)[:-1])
    if len(spreads) > 1 and np.isclose(*spreads[:2], rtol=1e-9):
        return otsu()  # Rounding decides between two levels that are equally good.
    # A picture of one level is all dark, where OpenCV gives 0.
    return call("image.otsu", image), np.array(max(level, int(image.min()))), 0


@case
def clahe():
    image, clip = picture(["uint8"] * 9 + ["uint16"]) // pick([1, 4]), pick([0, 0.5, 2, 40])
    tiles = [between(1, 8 if image.dtype == np.uint8 else 2) for _ in range(2)]
    expected = each_channel(cv2.createCLAHE(clip, tiles[::-1]).apply, image)
    return call("image.clahe", image, clip=clip, tiles=tiles), expected, 1


@case
def label():
    given, connectivity = mask(), pick([4, 8])
    labels, count = ndimage.label(given, ndimage.generate_binary_structure(2, connectivity // 4))
    place = pick([1, 1, 1, 2])
    return result_of(call("image.label", given, connectivity=connectivity), place), np.array([labels, count][place - 1]), 0


@case
def regions():
    count, labels, stats, centroids = cv2.connectedComponentsWithStats(mask().astype("uint8"))
    left, top, width, height, area = stats[1:].astype("int64").T
    name = pick(["area", "centroid", "box"])
    expected = {"area": area, "centroid": centroids[1:, ::-1] + 1,
                "box": np.stack([top + 1, left + 1, top + height, left + width], 1)}[name]
    return f"{call('image.regions', labels)}.{name}", expected, 1e-10 if name == "centroid" else 0


@case
def distance():
    given, dtype = mask(), pick(["float32", "float64"])
    given[between(0, len(given) - 1), between(0, given.shape[1] - 1)] = False
    return call("image.distance", given, dtype=dtype), ndimage.distance_transform_edt(given).astype(dtype), 0


for number in range(int(sys.argv[2])):
    source, expected, absolute = CASES[number % len(CASES)]()
    if expected.ndim == 0:
        source = f"st.tensor({source})"
    print(source, expected.dtype, lua(expected.shape), expected.tobytes().hex(), absolute and 1e-12, absolute, sep="\t")
