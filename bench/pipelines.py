"""The peers for the pipelines of pipelines.lua, which answer the commands of peers.py.

usage: pipelines.py THREADS FOLDER

jax and Halide size their thread pools once, so a process serves one thread count. Each pipeline is a class with
a function for each peer. `jax` is the Lua function line for line, with shifted slices for `unfold`. `pytorch` and
`opencv` use the library's best calls, and `halide` returns a scheduled Func and its shape.
Every call makes a new result.
"""

import importlib.metadata
import os
import sys

import cv2
import numpy as np
import torch
import torch.nn.functional as F

import peers


def optional(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        return None


jax, jnp, hl = optional("jax"), optional("jax.numpy"), optional("halide")

INNER, BEFORE, AFTER = slice(1, -1), slice(None, -2), slice(2, None)
BINOMIAL = [1 / 16, 4 / 16, 6 / 16, 4 / 16, 1 / 16]
LUMA = np.array([0.299, 0.587, 0.114], "float32")
STRIP = 60  # the rows that a Halide thread takes at a time


def windows(t, axis, size, step=1):
    """Returns, for each place in a sliding window, the view of that element of every window."""
    return [t[(slice(None),) * axis + (slice(i, t.shape[axis] - size + i + 1, step),)] for i in range(size)]


def total(terms):
    return sum(terms[1:], terms[0])


def gradients(grey):
    down, across = grey[AFTER] - grey[BEFORE], grey[:, AFTER] - grey[:, BEFORE]
    return (down[:, BEFORE] + 2 * down[:, INNER] + down[:, AFTER],
            across[BEFORE] + 2 * across[INNER] + across[AFTER])


def in_strips(result, stages, x, y):
    """Gives threads strips of rows, down which each stage slides in a buffer of a few rows."""
    strip, lanes = hl.Var("strip"), hl.get_host_target().natural_vector_size(hl.Float(32))
    result.split(y, strip, y, STRIP).parallel(strip).vectorize(x, lanes)
    for stage in stages:
        stage.store_at(result, strip).compute_at(result, y).fold_storage(y, 4)
        stage.vectorize(x, lanes).align_storage(x, lanes)


class Unsharp:
    def jax(rgb):
        sharp = rgb.astype("float32")
        soft = jnp.pad(sharp, ((2, 2), (2, 2), (0, 0)), "edge")
        for axis in (0, 1):
            soft = total([view * weight for view, weight in zip(windows(soft, axis, 5), BINOMIAL)])
        return (sharp + 1.5 * (sharp - soft)).round().clip(0, 255).astype("uint8")

    def pytorch(rgb):
        """Shifted slices are several times faster than a grouped conv2d."""
        sharp = rgb.float()
        soft = F.pad(sharp[None, None], (0, 0, 2, 2, 2, 2), "replicate")[0, 0]
        for axis in (0, 1):
            first, *others = windows(soft, axis, 5)
            soft = first * BINOMIAL[0]
            for view, weight in zip(others, BINOMIAL[1:]):
                soft.add_(view, alpha=weight)
        return soft.lerp_(sharp, 2.5).round_().clamp_(0, 255).byte()

    def opencv(rgb):
        return cv2.addWeighted(rgb, 2.5, cv2.GaussianBlur(rgb, (5, 5), 0, borderType=cv2.BORDER_REPLICATE), -1.5, 0)


class Harris:
    def jax(grey):
        def window_sum(t):
            return total(windows(total(windows(t, 0, 3)), 1, 3))

        dy, dx = gradients(grey / 12)
        xx, yy, xy = window_sum(dx * dx), window_sum(dy * dy), window_sum(dx * dy)
        return xx * yy - xy * xy - 0.04 * (xx + yy) ** 2

    pytorch = jax

    def opencv(grey):
        return cv2.cornerHarris(grey, 3, 3, 0.04)[2:-2, 2:-2]

    def halide(grey):
        x, y = hl.Var("x"), hl.Var("y")
        dx, dy, corners = hl.Func("dx"), hl.Func("dy"), hl.Func("corners")
        dx[x, y] = total([(grey[x + 2, y + i] - grey[x, y + i]) * w for i, w in enumerate((1, 2, 1))]) / 12
        dy[x, y] = total([(grey[x + i, y + 2] - grey[x + i, y]) * w for i, w in enumerate((1, 2, 1))]) / 12
        xx, yy, xy = (total([total([a[x + i, y + j] * b[x + i, y + j] for j in range(3)]) for i in range(3)])
                      for a, b in ((dx, dx), (dy, dy), (dx, dy)))
        corners[x, y] = xx * yy - xy * xy - hl.f32(0.04) * (xx + yy) * (xx + yy)
        in_strips(corners, [dx, dy], x, y)
        dx.compute_with(dy, x)
        return corners, (grey.height() - 4, grey.width() - 4)


class Edges:
    def jax(grey):
        dy, dx = gradients(jnp.pad(grey.astype("float32"), 1, "reflect"))
        strength = jnp.sqrt(dx * dx + dy * dy)
        return (strength * (255 / strength.max())).astype("uint8")

    def pytorch(grey):
        dy, dx = gradients(F.pad(grey.float()[None], (1, 1, 1, 1), "reflect")[0])
        strength = (dx * dx).addcmul_(dy, dy).sqrt_()
        return strength.mul_(255 / strength.max()).byte()

    def opencv(grey):
        strength = cv2.magnitude(cv2.Sobel(grey, cv2.CV_32F, 1, 0), cv2.Sobel(grey, cv2.CV_32F, 0, 1))
        return cv2.convertScaleAbs(strength, alpha=255 / cv2.norm(strength, cv2.NORM_INF))


def diffused(u, p):
    return u + 0.2 * (p[BEFORE, INNER] + p[AFTER, INNER] + p[INNER, BEFORE] + p[INNER, AFTER] - 4 * u)


class Diffusion:
    def jax(u):
        for _ in range(4):
            u = diffused(u, jnp.pad(u, 1, "edge"))
        return u

    def pytorch(u):
        for _ in range(4):
            u = diffused(u, F.pad(u[None], (1, 1, 1, 1), "replicate")[0])
        return u

    def opencv(u):
        kernel = np.array([[0, 0.2, 0], [0.2, 0.2, 0.2], [0, 0.2, 0]], "float32")
        for _ in range(4):
            u = cv2.filter2D(u, -1, kernel, borderType=cv2.BORDER_REPLICATE)
        return u

    def halide(start):
        """A mirrored field stays mirrored, so mirroring the input once repeats the edge at every step."""
        x, y = hl.Var("x"), hl.Var("y")
        steps = [hl.Func(f"step{i}") for i in range(5)]
        steps[0][x, y] = hl.BoundaryConditions.mirror_image(start)[x, y]
        for u, after in zip(steps, steps[1:]):
            after[x, y] = u[x, y] + hl.f32(0.2) * (u[x, y - 1] + u[x, y + 1] + u[x - 1, y] + u[x + 1, y] - 4 * u[x, y])
        in_strips(steps[-1].bound(x, 0, start.width()).bound(y, 0, start.height()), steps[:-1], x, y)
        for step in steps[:-1]:
            step.align_bounds(x, 16)
        return steps[-1], (start.height(), start.width())


class Standardise:
    def jax(rgb):
        grey = (rgb.astype("float32") * LUMA).sum(2)
        half = total(windows(total(windows(grey, 0, 2, 2)), 1, 2, 2)) / 4
        return (half - half.mean()) / half.std()

    def pytorch(rgb):
        half = F.avg_pool2d((rgb.float() @ torch.from_numpy(LUMA))[None], 2)[0]
        return (half - half.mean()).div_(half.std(correction=0))

    def opencv(rgb):
        half = cv2.resize(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        mean, deviation = (value.item() for value in cv2.meanStdDev(half))
        return cv2.addWeighted(half, 1 / deviation, half, 0, -mean / deviation, dtype=cv2.CV_32F)


def laplacian(u, p):
    return (p[BEFORE, INNER, INNER] + p[AFTER, INNER, INNER] + p[INNER, BEFORE, INNER]
            + p[INNER, AFTER, INNER] + p[INNER, INNER, BEFORE] + p[INNER, INNER, AFTER] - 6 * u)


class Laplacian:
    def jax(u):
        return laplacian(u, jnp.pad(u, 1))

    def pytorch(u):
        return laplacian(u, F.pad(u, (1,) * 6))


def lives(cells, roll):
    columns = cells + roll(cells, 1, 0) + roll(cells, -1, 0)
    around = columns + roll(columns, 1, 1) + roll(columns, -1, 1) - cells
    return (around == 3) | ((cells == 1) & (around == 2))


class Life:
    def jax(cells):
        return lives(cells, jnp.roll).astype("uint8")

    def pytorch(cells):
        return lives(cells, torch.roll).byte()

    def opencv(cells):
        """Twice the neighbours plus the cell itself is 5, 6 or 7 where a cell lives."""
        kernel = np.array([[2, 2, 2], [2, 1, 2], [2, 2, 2]], "float32")
        scores = cv2.filter2D(cv2.copyMakeBorder(cells, 1, 1, 1, 1, cv2.BORDER_WRAP), -1, kernel)
        return cv2.threshold(cv2.inRange(scores[INNER, INNER], 5, 7), 0, 1, cv2.THRESH_BINARY)[1]


class LayerNorm:
    def jax(x, weight, bias):
        return (x - x.mean(1, keepdims=True)) / jnp.sqrt(x.var(1, keepdims=True) + 1e-5) * weight + bias

    def pytorch(x, weight, bias):
        return F.layer_norm(x, weight.shape, weight, bias)


class LogSoftmax:
    def jax(x):
        shifted = x - x.max(1, keepdims=True)
        return shifted - jnp.log(jnp.exp(shifted).sum(1, keepdims=True))

    def pytorch(x):
        return F.log_softmax(x, 1)


def forces(position, mass, sqrt):
    apart = position[:, None] - position[:, :, None]
    squared = (apart * apart).sum(0) + 0.01
    return (apart * (mass / (squared * sqrt(squared)))).sum(2)


class Forces:
    def jax(position, mass):
        return forces(position, mass, jnp.sqrt)

    def pytorch(position, mass):
        return forces(position, mass, torch.sqrt)


class Nearest:
    def jax(points, centres):
        return ((points[:, None] - centres) ** 2).sum(2).argmin(1) + 1

    def pytorch(points, centres):
        return torch.cdist(points, centres).argmin(1) + 1

    def opencv(points, centres):
        return cv2.batchDistance(points, centres, cv2.CV_32F, normType=cv2.NORM_L2SQR, K=1)[1].ravel() + 1


def mandelbrot(cx, cy, library):
    x = library.zeros_like(cx + cy)
    y, steps = x, library.zeros_like(x, dtype=library.int32)
    for _ in range(24):
        inside = x * x + y * y < 4
        x, y = library.where(inside, x * x - y * y + cx, x), library.where(inside, 2 * x * y + cy, y)
        steps = steps + inside
    return steps


class Mandelbrot:
    def jax(cx, cy):
        return mandelbrot(cx, cy, jnp)

    def pytorch(cx, cy):
        return mandelbrot(cx, cy, torch)


def with_jax(function, arrays):
    compiled, inputs = jax.jit(function), [jnp.array(array) for array in arrays]
    return lambda: compiled(*inputs).block_until_ready()


def with_halide(function, array):
    result, shape = function(hl.Buffer(array))
    compiled = result.compile_to_callable([])

    def work():
        out = np.empty(shape, array.dtype)
        compiled(out)
        return out

    return work


class Server(peers.Server):
    def __init__(self, threads, folder):
        super().__init__(folder)
        os.environ.update(HL_NUM_THREADS=threads, PJRT_NPROC=threads)
        if jax:
            jax.config.update("jax_platforms", "cpu")
            jax.config.update("jax_cpu_enable_async_dispatch", False)
            # XLA's threads inherit the processors of the thread that starts them, and can use no others.
            self.confine(0, sorted(peers.PROCESSORS)[-int(threads):])
            jnp.zeros(1).block_until_ready()
            self.unpin(0)

    def find_peers(self, kind, threads, arrays, device):
        self.use_threads(threads)
        forms, tensors = globals()[kind], list(map(torch.from_numpy, arrays))
        found = {"PyTorch": lambda: forms.pytorch(*tensors)}
        if hasattr(forms, "opencv"):
            found["OpenCV"] = lambda: forms.opencv(*arrays)
        if jax:
            found["jax"] = with_jax(forms.jax, arrays)
        if hl and hasattr(forms, "halide"):
            found["Halide"] = with_halide(forms.halide, *arrays)
        return found


def version(name, module):
    if not module:
        return f"no {name} (it is not installed; `make peers` adds it)"
    return f"{name} {importlib.metadata.version(module.__name__)}"


if __name__ == "__main__":
    peers.keep_blocks_in_heap()
    Server(*sys.argv[1:]).serve(f"{version('jax', jax)}, PyTorch {torch.__version__}, OpenCV {cv2.__version__}, "
                                f"{version('Halide', hl)}")
