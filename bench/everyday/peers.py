"""Compiles the peers' side of a row of rows.lua."""

import functools
import io

import cv2
import numpy as np
import scipy
import soundfile
import torch


@functools.cache
def load(path):
    return np.load(path).copy()


def written(save, *arguments):
    """Returns a file in memory that `save` has written."""
    file = io.BytesIO()
    save(file, *arguments)
    file.seek(0)
    return file


def compile_row(peer, dtype, paths, code):
    """Returns a function that runs `code` on the inputs, whose files `paths` gives by name."""
    xp = torch if peer == "PyTorch" else np
    names = {"np": np, "torch": torch, "cv2": cv2, "scipy": scipy, "xp": xp, "F": torch.nn.functional,
             "soundfile": soundfile, "written": written, "threads": torch.get_num_threads,
             "dtype": getattr(xp, dtype), "rng": np.random.default_rng(1)}
    for name, path in paths.items():
        array = load(path).copy() if name == "target" else load(path)
        names[name] = torch.from_numpy(array) if xp is torch else array
    if "target" in paths:
        exec(f"def work(target=target): {code}; return target", names)
    else:
        exec(f"def work(): return {code}", names)
    return names["work"]
