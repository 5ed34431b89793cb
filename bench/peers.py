"""The benchmark's peers on the CPU, which answer the commands of server.py and these.

usage: peers.py FOLDER
  use_threads COUNT                 sets every peer's thread count
  pin PID / unpin PID               keeps that process and this one on one processor, or frees them
  define PEER DTYPE INPUTS CODE     compiles an everyday call; answers with a key that stands for PEER below.
                                    INPUTS is ",NAME=FILE,NAME=FILE", for the files FOLDER/FILE.npy
  time_briefly PEER REPEATS         is `time`, but does not wait for the workers to stop spinning
  settle                            waits for that

Each kind of large job is a function from its inputs to {peer: work}. Outputs are made beforehand
wherever the peer can take one. The other kinds are the functions of programs.py.
"""

import os
import sys
import tempfile
import time

import cv2
import numba
import numpy as np
import torch
from numba import prange
from threadpoolctl import threadpool_limits

import programs
import server
from everyday.peers import compile_row

CALLS = range(1000)
PROCESSORS = os.sched_getaffinity(0)
tensor = torch.from_numpy


def jitted(function, size, fastmath=False):
    """Numba's serial build on one thread or a small job, and its parallel one otherwise."""
    return numba.njit(function, parallel=numba.get_num_threads() > 1 and size > 10_000, fastmath=fastmath)


def compiled(function, *arguments, fastmath=False):
    kernel = jitted(function, arguments[0].size, fastmath)
    return lambda: kernel(*arguments)


def copying(view):
    out, source = np.empty(view.shape, view.dtype), tensor(view)
    target = tensor(out)
    return out, {"NumPy": lambda: (np.copyto(out, view), out)[1], "PyTorch": lambda: target.copy_(source)}


def transpose(a):
    def tiled(a, out):
        for tile in prange((a.shape[1] + 31) // 32):
            for first in range(0, a.shape[0], 32):
                for j in range(tile * 32, min(tile * 32 + 32, a.shape[1])):
                    for i in range(first, min(first + 32, a.shape[0])):
                        out[j, i] = a[i, j]
        return out

    out, peers = copying(a.T)
    return {**peers, "OpenCV": lambda: cv2.transpose(a, out), "Numba": compiled(tiled, a, out)}


def transpose_in_place(a):
    """Only OpenCV's square stays in place. The others go out to a second matrix and back."""
    spare, for_numpy, for_opencv = np.empty(a.shape[::-1], a.dtype), a.copy(), a.copy()

    def out_and_back(own, transpose_to_spare):
        transpose_to_spare(own)
        np.copyto(own.reshape(spare.shape), spare)
        return own.reshape(spare.shape)

    def opencv():
        if a.shape[0] == a.shape[1]:
            return cv2.transpose(for_opencv, for_opencv)
        return out_and_back(for_opencv, lambda own: cv2.transpose(own, spare))

    return {"NumPy": lambda: out_and_back(for_numpy, lambda own: np.copyto(spare, own.T)), "OpenCV": opencv}


def to_planes(a):
    out, peers = copying(a.transpose(2, 0, 1))
    planes = list(out)
    return {**peers, "OpenCV": lambda: (cv2.split(a, planes), out)[1]}


def channels_last(a):
    out, peers = copying(a.transpose(0, 2, 3, 1))
    pairs = list(zip(a.reshape(len(a), a.shape[1], -1), out.reshape(len(a), -1, a.shape[1])))
    return {**peers, "OpenCV": lambda: ([cv2.transpose(*pair) for pair in pairs], out)[1]}


def crop(a):
    view = a[500:3500, 500:3500]
    out, peers = copying(view)
    return {**peers, "OpenCV": lambda: cv2.copyTo(view, None, out)}


def polynomial(a, b, c, d, e):
    def loop(a, b, c, d, e, out):
        for i in prange(len(a)):
            out[i] = a[i] * b[i] + c[i] * d[i] - e[i]

    out, spare = np.empty_like(a), np.empty_like(a)
    ta, tb, tc, td, te, tout = map(tensor, (a, b, c, d, e, out))
    kernel = jitted(loop, a.size)
    return {
        "NumPy": lambda: np.subtract(np.add(np.multiply(a, b, out), np.multiply(c, d, spare), out), e, out),
        "PyTorch": lambda: torch.mul(ta, tb, out=tout).addcmul_(tc, td).sub_(te),
        "Numba": lambda: kernel(a, b, c, d, e, out) or out,
    }


def unfused(a, b, c, d, e):
    ta, tb, tc, td, te = map(tensor, (a, b, c, d, e))
    return {"NumPy": lambda: a * b + c * d - e, "PyTorch": lambda: ta * tb + tc * td - te}


def normalise(image, mean, scale):
    def loop(image, mean, scale, out):
        for y in prange(image.shape[0]):
            row = image[y].ravel()
            for channel in range(3):
                shift, factor, line = mean[channel], scale[channel], out[channel, y]
                for x in range(len(line)):
                    line[x] = (np.float32(row[3 * x + channel]) - shift) * factor
        return out

    planes, shift, factor = image.transpose(2, 0, 1), mean[:, None, None], scale[:, None, None]
    out = np.empty(planes.shape, "float32")
    tplanes, tshift, tfactor, tout = map(tensor, (planes, shift, factor, out))
    return {
        "NumPy": lambda: np.multiply(np.subtract(planes, shift, out), factor, out),
        "PyTorch": lambda: tout.copy_(tplanes).sub_(tshift).mul_(tfactor),
        "Numba": compiled(loop, image, mean, scale, out),
    }


def distance(a, b):
    def loop(a, b):
        total = np.float32(0)
        for i in prange(len(a)):
            total += (a[i] - b[i]) * (a[i] - b[i])
        return total

    spare, ta, tb = np.empty_like(a), tensor(a), tensor(b)
    return {
        "NumPy": lambda: np.subtract(a, b, spare) @ spare,
        "PyTorch": lambda: torch.nn.functional.mse_loss(ta, tb, reduction="sum"),
        "OpenCV": lambda: cv2.norm(a, b, cv2.NORM_L2SQR),
        "Numba": compiled(loop, a, b, fastmath=True),
    }


def sigmoid(a):
    def loop(a, out):
        for i in prange(len(a)):
            out[i] = np.float32(1) / (np.float32(1) + np.exp(-a[i]))
        return out

    out = np.empty_like(a)
    ta, tout = tensor(a), tensor(out)
    return {
        "NumPy": lambda: np.reciprocal(np.add(np.exp(np.negative(a, out), out), 1, out), out),
        "PyTorch": lambda: torch.sigmoid(ta, out=tout),
        "Numba": compiled(loop, a, out, fastmath=True),
    }


def sum_all(a):
    def loop(a):
        total = np.float32(0)
        for i in prange(len(a)):
            total += a[i]
        return total

    return {"NumPy": a.sum, "PyTorch": tensor(a).sum, "OpenCV": lambda: cv2.sumElems(a)[0],
            "Numba": compiled(loop, a, fastmath=True)}


def max_all(a):
    return {"NumPy": a.max, "PyTorch": tensor(a).max, "OpenCV": lambda: cv2.minMaxLoc(a)[1]}


def sum_along(a, axis):
    out, ones = np.empty(a.shape[1 - axis], a.dtype), np.ones(a.shape[axis], a.dtype)
    ta, tout, shaped = tensor(a), tensor(out), np.expand_dims(out, axis)
    return {
        "NumPy": lambda: a.sum(axis, out=out),
        "BLAS": lambda: np.dot(a, ones, out) if axis else np.dot(ones, a, out),
        "PyTorch": lambda: torch.sum(ta, axis, out=tout),
        "OpenCV": lambda: cv2.reduce(a, axis, cv2.REDUCE_SUM, shaped).ravel(),
    }


def sum_down(a):
    return sum_along(a, 0)


def sum_across(a):
    return sum_along(a, 1)


def count(a):
    def loop(values, bins, parts):
        counts = np.zeros((parts, bins), np.uint32)
        for part in prange(parts):
            own = counts[part]
            for value in values[part * len(values) // parts:(part + 1) * len(values) // parts]:
                own[value] += 1
        return counts.sum(0)

    bins, flat = 1 << 8 * a.itemsize, a.ravel()
    return {
        "NumPy": lambda: np.bincount(flat, minlength=bins),
        "OpenCV": lambda: cv2.calcHist([a], [0], None, [bins], [0, bins]).ravel(),
        "Numba": compiled(loop, flat, bins, numba.get_num_threads()),
        **({"PyTorch": lambda: torch.bincount(tensor(flat), minlength=bins)} if bins == 256 else {}),
    }


def histogram(a):
    def loop(values, parts):
        """Right only for bins whose edges a product hits exactly, as these do."""
        counts = np.zeros((parts, 256), np.uint32)
        for part in prange(parts):
            own = counts[part]
            for value in values[part * len(values) // parts:(part + 1) * len(values) // parts]:
                if 0 <= value <= 1:
                    own[np.uint32(min(np.int32(value * np.float32(256)), 255))] += 1
        return counts.sum(0)

    return {
        "NumPy": lambda: np.histogram(a, 256, (0, 1))[0],
        "PyTorch": lambda: torch.histc(tensor(a), 256, 0, 1),
        "OpenCV": lambda: cv2.calcHist([a], [0], None, [256], [0, 1]).ravel(),
        "Numba": compiled(loop, a.ravel(), numba.get_num_threads()),
    }


def stencil(a):
    def loop(a, zeros, out):
        height, width, ninth = a.shape[0], a.shape[1], np.float32(1 / 9)
        for y in prange(height):
            up, here, down = a[y - 1] if y > 0 else zeros, a[y], a[y + 1] if y < height - 1 else zeros
            line = out[y]
            for x in range(width - 2):
                line[x + 1] = ninth * (up[x] + up[x + 1] + up[x + 2] + here[x] + here[x + 1] + here[x + 2]
                                       + down[x] + down[x + 1] + down[x + 2])
            line[0] = ninth * (up[0] + up[1] + here[0] + here[1] + down[0] + down[1])
            line[-1] = ninth * (up[-2] + up[-1] + here[-2] + here[-1] + down[-2] + down[-1])
        return out

    out, batch = np.empty_like(a), tensor(a)[None]
    return {
        "PyTorch": lambda: torch.nn.functional.avg_pool2d(batch, 3, 1, 1)[0],
        "OpenCV": lambda: cv2.blur(a, (3, 3), out, borderType=cv2.BORDER_CONSTANT),
        "Numba": compiled(loop, a, np.zeros_like(a[0]), out),
    }


def on_both(work, *inputs):
    tensors = list(map(tensor, inputs))
    return {"NumPy": lambda: work(*inputs), "PyTorch": lambda: work(*tensors)}


def tiny_add(*inputs):
    def work(a, b):
        for _ in CALLS:
            total = a + b
        return total

    return on_both(work, *inputs)


def view(*inputs):
    def work(a):
        for _ in CALLS:
            row = a[7]
        return row

    return on_both(work, *inputs)


def element(*inputs):
    def work(a):
        for _ in CALLS:
            value = a[7, 8]
        return value

    return on_both(work, *inputs)


def load_csv(text):
    file = tempfile.NamedTemporaryFile()
    file.write(text)
    file.flush()
    return {"NumPy": lambda: np.loadtxt(file.name, delimiter=",")}


def wait_until_idle():
    """Idle workers spin for up to 200 ms, and would slow whoever is timed next."""
    for _ in range(100):
        before = time.process_time()
        time.sleep(0.01)
        if time.process_time() - before < 0.001:
            return


class Server(server.Server):
    threads = 1

    def find_peers(self, kind, threads, arrays, device):
        self.use_threads(threads)
        if hasattr(programs, kind):
            return {"NumPy": lambda: getattr(programs, kind)(*arrays)}
        return globals()[kind](*arrays)

    def use_threads(self, count):
        self.threads = threads = int(count)
        threadpool_limits(threads)
        for library in (cv2.setNumThreads, torch.set_num_threads, numba.set_num_threads):
            library(threads)
        return "done"

    def define(self, peer, dtype, inputs, *code):
        pairs = (pair.split("=") for pair in inputs.split(",") if pair)
        key = f"{peer}{len(self.peers)}"
        self.peers[key] = compile_row(peer, dtype, {name: f"{self.folder}/{file}.npy" for name, file in pairs},
                                      " ".join(code))
        return key

    def pin(self, process):
        """A virtual machine's processors are seldom equally fast at one moment."""
        return self.confine(process, {max(PROCESSORS)})

    def unpin(self, process):
        return self.confine(process, PROCESSORS)

    def confine(self, process, processors):
        for each in (0, int(process)):
            os.sched_setaffinity(each, processors)
        return "done"

    def time_briefly(self, peer, repeats):
        return super().time(peer, repeats)

    def settle(self):
        if self.threads > 1:
            wait_until_idle()
        return "done"

    def time(self, peer, repeats):
        seconds = self.time_briefly(peer, repeats)
        self.settle()
        return seconds


def keep_blocks_in_heap():
    """Once a block this large is freed, glibc keeps smaller ones in its heap, and does not map them afresh for
    each result. The peers are then at their best whichever rows have run before."""
    np.empty(30 << 20, "uint8")


if __name__ == "__main__":
    keep_blocks_in_heap()
    Server(sys.argv[1]).serve(f"NumPy {np.__version__}, PyTorch {torch.__version__}, OpenCV {cv2.__version__}, "
                              f"Numba {numba.__version__}")
