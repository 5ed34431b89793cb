"""Exchanges files with NumPy, safetensors, Pillow, PyPNG, OpenCV, tifffile and SciPy, in both directions.

Usage: files.py LUA_COMMAND [DATA], where DATA holds npy/, pngsuite/ and photos/.
"""

import csv
import itertools
import struct
import subprocess
import sys
import tempfile
import warnings
import zipfile
from pathlib import Path
from shlex import quote

import cv2
import numpy as np
import png
import safetensors.numpy
import tifffile
from PIL import Image, ImageOps
from scipy.io import wavfile

DTYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64".split()
SHAPES = [(), (0,), (5,), (3, 0), (4, 7), (2, 3, 4), (1,) * 16]
random = np.random.default_rng(1)
warnings.filterwarnings("ignore", ".*created on Python 2")
warnings.filterwarnings("ignore", "Chunk .* not understood")
failures = []
checks = 0


class Refusal(Exception):
    pass


def striate(action, path, settings, data=b""):
    script = Path(__file__).with_suffix(".lua")
    arguments = " ".join(quote(str(each)) for each in (script, action, path, settings))
    done = subprocess.run(f"{sys.argv[1]} {arguments}", shell=True, input=data, capture_output=True)
    if done.returncode != 0:
        raise Refusal(done.stderr.decode(errors="replace").partition("\n")[0])
    return done.stdout


def split_fields(data):
    fields = []
    while data:
        (length,) = struct.unpack_from("<Q", data)
        fields.append(data[8 : 8 + length])
        data = data[8 + length :]
    return fields


def load(path, settings="{}"):
    fields = split_fields(striate("load", path, settings))
    arrays = {
        name.decode(): np.frombuffer(raw, dtype.decode()).reshape([int(n) for n in shape.split()])
        for name, dtype, shape, raw in zip(*[iter(fields)] * 4)
    }
    return arrays.get("", arrays)


def save(path, value, settings="{}"):
    fields = []
    for name, array in (value if isinstance(value, dict) else {"": value}).items():
        shape = " ".join(map(str, array.shape))
        fields += [name.encode(), array.dtype.name.encode(), shape.encode(), array.tobytes()]
    striate("save", path, settings, b"".join(struct.pack("<Q", len(f)) + f for f in fields))


def same(expected, actual):
    if isinstance(expected, dict):
        return expected.keys() == actual.keys() and all(same(expected[k], actual[k]) for k in actual)
    native = expected.astype(expected.dtype.newbyteorder("="))
    return (native.dtype, native.shape, native.tobytes()) == (
        actual.dtype,
        actual.shape,
        actual.tobytes(),
    )


def check(label, passed):
    global checks
    checks += 1
    if not passed:
        failures.append(label)


def check_loads(path, expected, settings="{}"):
    try:
        check(f"{path} with {settings} loads other values", same(expected, load(path, settings)))
    except Refusal as refusal:
        check(str(refusal), False)


def check_refused(path, word):
    try:
        load(path)
        check(f"{path} loads", False)
    except Refusal as refusal:
        cause = str(refusal).partition(path.name)[2]
        check(f"'{word}' is not in: {refusal}", word in cause)


def noise(shape, dtype):
    """Any bit pattern, so that NaNs and subnormals occur."""
    if dtype == "bool":
        return np.asarray(random.random(shape) < 0.5)
    count = int(np.prod(shape))
    return np.frombuffer(random.bytes(count * np.dtype(dtype).itemsize), dtype).reshape(shape)


def exchange_npy(folder):
    path = folder / "array.npy"
    for dtype, shape in itertools.product(DTYPES, SHAPES):
        array = noise(shape, dtype)
        save(path, array)
        check(f"NumPy reads our {dtype} {shape}", same(array, np.load(path)))
        np.save(path, array)
        check_loads(path, array, "{mmap = true}")
    for dtype, order, layout, version in itertools.product(DTYPES, "<>", "CF", (1, 2, 3)):
        array = noise((2, 3, 4), dtype).astype(np.dtype(dtype).newbyteorder(order), order=layout)
        with open(path, "wb") as file:
            np.lib.format.write_array(file, array, (version, 0))
        check_loads(path, array)


def exchange_archives(folder):
    arrays = {f"{d}/é {i}": noise(s, d) for d in DTYPES for i, s in enumerate(SHAPES)}
    arrays["large"] = noise((700, 600), "float64")
    for value in (arrays, {}):
        path = folder / "arrays.npz"
        for writer, settings in ((np.savez, "{}"), (np.savez_compressed, "{compress = true}")):
            writer(path, **value)
            check_loads(path, value)
            save(path, value, settings)
            check(f"NumPy reads our npz with {settings}", same(value, dict(np.load(path))))
            check("our npz has good checksums", zipfile.ZipFile(path).testzip() is None)
        path = folder / "arrays.safetensors"
        safetensors.numpy.save_file(value, path, {"origin": "conformance"} if value else None)
        check_loads(path, value)
        check_loads(path, value, "{mmap = true}")
        save(path, value)
        check("safetensors reads ours", same(value, safetensors.numpy.load_file(path)))


def exchange_members(folder):
    wanted = {"a": noise((3, 4), "float32"), "é": noise((5,), "int16")}
    path = folder / "mixed.npz"
    np.savez(path, **wanted, notes=np.array({"a": 1}), words=np.array(["a"]))
    check_refused(path, "names")
    check_loads(path, wanted, '{names = {"a", "é"}}')

    path = folder / "mixed.safetensors"
    arrays, metadata = {**wanted, "zero\0": noise((2,), "uint8")}, {"a\0": 'b\0\1"é\n', "format": "pt"}
    safetensors.numpy.save_file(arrays, path, metadata)
    check_loads(path, arrays)
    check_loads(path, wanted, '{names = {"a", "é"}, mmap = true}')
    fields = [field.decode() for field in split_fields(striate("metadata", path, "{}"))]
    check("we read safetensors' metadata", dict(zip(fields[::2], fields[1::2])) == metadata)
    save(path, arrays, r"""{metadata = {["a\0"] = 'b\0\1"é\n', format = "pt"}}""")
    check("safetensors reads our names", same(arrays, safetensors.numpy.load_file(path)))
    with safetensors.safe_open(path, "np") as file:
        check("safetensors reads our metadata", file.metadata() == metadata)


def png_reference(path):
    """With a palette looked up, transparency as alpha, and fewer than 8 bits stretched."""
    width, height, rows, facts = png.Reader(bytes=path.read_bytes()).read()
    depth = facts["bitdepth"]
    pixels = np.array([list(row) for row in rows]).reshape(height, width, -1)
    if "palette" in facts and facts["planes"] == 1:
        return np.array(facts["palette"], "uint8")[pixels[:, :, 0]]
    if "transparent" in facts:
        opaque = (pixels != facts["transparent"]).any(axis=2, keepdims=True)
        pixels = np.concatenate([pixels, opaque * (2**depth - 1)], axis=2)
    pixels = pixels.astype("uint16") if depth == 16 else (pixels * 255 // (2**depth - 1)).astype("uint8")
    return pixels[:, :, 0] if pixels.shape[2] == 1 else pixels


def pillow_reference(path, orient=False):
    picture = ImageOps.exif_transpose(Image.open(path)) if orient else Image.open(path)
    pixels = np.array(picture.convert({"CMYK": "RGB", "1": "L"}.get(picture.mode, picture.mode)))
    return pixels if pixels.dtype == "uint8" else pixels.astype("uint16")


def check_near(path, expected, levels, settings="{}"):
    actual = load(path, settings)
    close = expected.shape == actual.shape and np.abs(expected - actual.astype(int)).max() <= levels
    check(f"{path} is within {levels} of Pillow's pixels", close)


def check_jpeg(path, orient=False):
    """Decoders may round differently from one version to the next."""
    check_near(path, pillow_reference(path, orient), 2, "{orient = true}" if orient else "{}")


def exchange_pictures(folder):
    for dtype, channels in itertools.product(("uint8", "uint16"), ((), (2,), (3,), (4,))):
        pixels = noise((37, 53, *channels), dtype)
        save(folder / "picture.png", pixels)
        check(f"PyPNG reads our {dtype} {channels}", same(pixels, png_reference(folder / "picture.png")))
        if dtype == "uint16" and channels:
            continue
        for extension in {(): ["png", "pgm"], (3,): ["png", "ppm"]}.get(channels, ["png"]):
            path = folder / f"picture.{extension}"
            save(path, pixels)
            check(f"Pillow reads our {dtype} {channels} {extension}", same(pixels, pillow_reference(path)))
            Image.fromarray(pixels).save(path)
            check_loads(path, pixels)
    path = folder / "picture.jpg"
    ramp = np.add.outer(np.arange(90), np.arange(120)).astype("uint8")
    for pixels in (ramp, np.dstack([ramp, 255 - ramp, ramp // 2])):
        for options in ({}, {"progressive": True}, {"subsampling": 0}):
            Image.fromarray(pixels).save(path, **options)
            check_jpeg(path)
        save(path, pixels)
        check("Pillow reads our JPEG", np.abs(pillow_reference(path) - pixels.astype(int)).max() <= 4)


def exchange_odd_pictures(folder):
    path = folder / "picture.jfif"
    Image.frombytes("CMYK", (53, 37), random.bytes(53 * 37 * 4)).save(path)
    check_jpeg(path)
    cmyk = path.read_bytes()
    transform = cmyk.index(b"Adobe") + 11
    path.write_bytes(cmyk[:transform] + b"\2" + cmyk[transform + 1 :])  # This makes it YCCK.
    check_jpeg(path)

    picture = Image.fromarray(noise((37, 53, 3), "uint8"))
    for options, marker in itertools.product(({}, {"progressive": True}), b"\xdb\xc4\xda\xd9"):
        picture.save(path, **options)
        marker = bytes([0xFF, marker])
        path.write_bytes(path.read_bytes().replace(marker, bytes(30) + marker))
        check_jpeg(path)
    for orientation, name in itertools.product(range(1, 9), ("turned.jpg", "turned.png")):
        exif = Image.Exif()
        exif.update({0x010E: "A long description. " * 99, 0x0112: orientation})
        picture.save(folder / name, exif=exif)
        check_jpeg(folder / name, orient=True)

    path, mask = folder / "mask.pbm", noise((37, 53), "bool")
    Image.fromarray(mask).save(path)
    check_loads(path, pillow_reference(path))
    for path in (path, folder / "mask.png"):
        save(path, mask)
        check(f"Pillow reads our {path.name}", same(mask * np.uint8(255), pillow_reference(path)))
    for dtype in DTYPES[1:]:
        values = random.uniform(0, 120, (37, 53)).astype(dtype)
        save(path, values, "{range = {10, 110}}")
        levels = ((values.astype("float64") - 10) / 100 * 255).round().clip(0, 255).astype("uint8")
        check(f"our range scales {dtype} as NumPy does", same(levels, pillow_reference(path)))


def swap_red_and_blue(pixels):
    return pixels[:, :, [2, 1, 0, 3][: pixels.shape[2]]] if pixels.ndim == 3 else pixels


def exchange_tiffs(folder):
    path = folder / "picture.tif"
    for dtype, channels in itertools.product(("uint8", "int8", "uint16", "int16", "float32"), ((), (2,), (3,), (4,))):
        pixels = noise((211, 103, *channels), dtype)
        save(path, pixels)
        check(f"tifffile reads our {dtype} {channels}", same(pixels, tifffile.imread(path)))
        for settings in ("{}", "{compress = true}"):
            save(path, pixels, settings)
            label = f"reads our TIFF of {dtype} {channels} with {settings}"
            if dtype == "uint8" or (dtype in ("uint16", "float32") and not channels):
                check(f"Pillow {label}", same(pixels, np.array(Image.open(path))))
            # OpenCV drops the alpha of grey, and multiplies colours of 8 bits by theirs.
            if channels in ((), (3,)):
                check(f"OpenCV {label}", same(swap_red_and_blue(pixels), cv2.imread(path, cv2.IMREAD_UNCHANGED)))
        if channels != (2,):
            cv2.imwrite(path, swap_red_and_blue(pixels))
            check_loads(path, pixels)


def read_tiff_layouts(folder):
    path = folder / "layout.tiff"
    layouts = itertools.product(({"rowsperstrip": 7}, {"tile": (16, 32)}), ("contig", "separate"), "<>", (False, True))
    for (blocks, planes, order, is_big), dtype in zip(list(layouts) * 4, itertools.cycle(DTYPES[1:])):
        pages = noise((3, 37, 53, random.integers(3, 7)), dtype)
        packing = random.choice([None, "zlib", "lzma"])
        tifffile.imwrite(path, np.moveaxis(pages, 3, 1) if planes == "separate" else pages, byteorder=order,
                         bigtiff=is_big, photometric="minisblack", planarconfig=planes, compression=packing,
                         predictor=bool(packing) and "int" in dtype and "64" not in dtype, **blocks)
        page = random.integers(3)
        check_loads(path, pages[page], f"{{page = {page + 1}}}")
    stack = noise((4, 37, 53), "uint16")
    tifffile.imwrite(path, stack, imagej=True, byteorder=">")
    check_loads(path, stack[3], "{page = 4}")


def read_tiff_colours(folder):
    path = folder / "colours.tif"
    picture = Image.fromarray(noise((37, 53, 4), "uint8"))
    lossless = ["raw", "packbits", "tiff_lzw", "tiff_adobe_deflate"]
    for mode, schemes, shown in (
        ("1", lossless + ["group3", "group4", "tiff_ccitt"], "L"),
        ("L", lossless, "L"),
        ("LA", lossless, "LA"),
        ("P", lossless, "RGB"),
        ("PA", lossless, "RGBA"),
        ("RGB", lossless, "RGB"),
        ("RGBA", lossless, "RGBA"),
        ("CMYK", lossless, "RGB"),
    ):
        source = picture if mode.endswith("A") else picture.convert("RGB")
        source = source.convert("RGB").convert("P") if mode == "PA" else source
        for scheme in schemes:
            source.convert(mode).save(path, compression=scheme)
            check_loads(path, np.array(Image.open(path).convert(shown)))
    for mode, shown in (("L", "L"), ("RGB", "RGB"), ("YCbCr", "RGB"), ("CMYK", "RGB")):
        picture.convert("RGB").convert(mode).save(path, compression="jpeg", strip_size=1000)
        check_near(path, np.array(Image.open(path).convert(shown)), 2)
    for dtype in ("bool", "uint8"):
        tifffile.imwrite(path, noise((37, 53), dtype), photometric="miniswhite", tile=(16, 16))
        check_loads(path, pillow_reference(path))
    tifffile.imwrite(path, np.array(picture.convert("RGBa")), photometric="rgb", extrasamples=["assocalpha"])
    check_near(path, pillow_reference(path), 1)
    for orientation in range(1, 9):
        picture.convert("RGB").save(path, tiffinfo={0x0112: orientation})
        check_loads(path, pillow_reference(path, orient=True), "{orient = true}")
    for mode, word in (("LAB", "Lab"), ("YCbCr", "YCbCr")):
        Image.new(mode, (8, 8)).save(path)
        check_refused(path, word)


def exchange_tables(folder):
    path = folder / "table.csv"
    anything = noise((20000, 5), "float64")
    usual = random.normal(size=(20000, 5)) * 10.0 ** random.integers(-14, 28, (20000, 5))
    for table in (np.where(np.isnan(anything), np.nan, anything), usual, usual.round(3)):
        save(path, table)
        check("NumPy reads our CSV", same(table, np.loadtxt(path, delimiter=",")))
        for style, separator in (("%.18e", " "), ("%.17g", ","), ("%.8g", "\t"), ("%.24e", ";")):
            np.savetxt(path, table, style, separator, header=separator.join("abcde"))
            check_loads(path, np.loadtxt(path, delimiter=separator), '"float64"')
    for dtype in DTYPES[1:9]:
        table = noise((500, 3), dtype)
        save(path, table)
        check(f"NumPy reads our CSV of {dtype}", same(table, np.loadtxt(path, dtype, delimiter=",")))
        np.savetxt(path, table, "%d", ",")
        check_loads(path, table, f'"{dtype}"')
    save(path, np.zeros((1, 3)), r"""{columns = {'a, "b"', "two\nlines", "é"}}""")
    with open(path, newline="", encoding="utf-8") as file:
        check("Python reads our names", next(csv.reader(file)) == ['a, "b"', "two\nlines", "é"])
    exchange_table_columns(path)


def exchange_table_columns(path):
    columns = {dtype: noise((500,), dtype) for dtype in DTYPES[1:9]} | {"real": random.normal(size=500)}
    save(path, columns)
    records = np.genfromtxt(path, [(k, columns[k].dtype) for k in sorted(columns)], delimiter=",", names=True)
    check("NumPy reads our columns", same(columns, {k: records[k] for k in records.dtype.names}))
    table = random.normal(size=(500, 3))
    np.savetxt(path, table, delimiter=",", header="größe,b,c", comments="", encoding="cp850")
    check_loads(path, dict(zip(["größe", "b", "c"], table.T)), '{named = true, encoding = "CP850"}')
    np.savetxt(path, table[:, 0], header="x")
    check_loads(path, table[:, :1], "{header = true}")
    np.savetxt(path, table)
    path.write_text(path.read_text().replace("e", "D"))
    check_loads(path, table)
    np.savetxt(path, np.where(table > 1, np.nan, table), delimiter=",")
    path.write_text(path.read_text().replace("nan", "NA"))
    check_loads(path, np.genfromtxt(path, delimiter=",", missing_values="NA"))


def read_numpy_file(path):
    try:
        value = np.load(path)
    except ValueError:
        return check_refused(path, "ragged")
    if path.suffix == ".npz":
        return check_loads(path, dict(value))
    unsupported = {"V": "structured"}.get(value.dtype.kind)
    return check_refused(path, unsupported) if unsupported else check_loads(path, value)


def exchange_sounds(folder):
    path = folder / "a.wav"
    for dtype, shape in itertools.product(["uint8", "int16", "int32", "float32", "float64"], [(1, 1), (2, 9001), (6, 50)]):
        sound = random.normal(size=shape).astype(dtype) if "float" in dtype else noise(shape, dtype)
        wavfile.write(path, 44100, sound.T)
        check_loads(path, sound, f"{{dtype = '{dtype}'}}")
        save(path, sound, f"{{rate = 22050, bits = {8 * sound.itemsize}}}")
        rate, frames = wavfile.read(path)
        check(f"SciPy reads another sound of {dtype} {shape}", rate == 22050 and same(sound, np.atleast_2d(frames.T)))


def read_data(data):
    for name in ("npy", "pngsuite", "photos"):
        paths = sorted(path for path in (data / name).rglob("*") if path.is_file())
        check(f"{data / name} holds no files", paths)
        for path in paths:
            if name == "npy":
                read_numpy_file(path)
            elif path.suffix == ".jpg":
                check_jpeg(path)
            else:
                check_loads(path, (png_reference if path.suffix == ".png" else pillow_reference)(path))
        print(f"files: {len(paths)} in {name}/")


with tempfile.TemporaryDirectory() as scratch:
    for exchange in (
        exchange_npy,
        exchange_archives,
        exchange_members,
        exchange_pictures,
        exchange_odd_pictures,
        exchange_tiffs,
        read_tiff_layouts,
        read_tiff_colours,
        exchange_tables,
        exchange_sounds,
    ):
        exchange(Path(scratch))
if len(sys.argv) > 2:
    read_data(Path(sys.argv[2]))
print(*failures, f"files: {checks} checks, {len(failures)} failed", sep="\n")
sys.exit(bool(failures))
