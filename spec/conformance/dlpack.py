"""Exchanges tensors with NumPy through DLPack, and with PyTorch where it imports.

usage: dlpack.py MODULE
This process is the host: it runs a Lua 5.4 state through ctypes.
"""
import ctypes
import ctypes.util
import sys
from ctypes import c_char_p, c_int, c_void_p, py_object

import numpy as np

try:
    import torch
except ImportError:
    torch = None

lua = ctypes.CDLL(ctypes.util.find_library("lua5.4"), ctypes.RTLD_GLOBAL)
striate = ctypes.CDLL(sys.argv[1])


def declare(function, result, *arguments):
    function.restype, function.argtypes = result, arguments
    return function


new_capsule = declare(ctypes.pythonapi.PyCapsule_New, py_object, c_void_p, c_char_p, c_void_p)
open_capsule = declare(ctypes.pythonapi.PyCapsule_GetPointer, c_void_p, py_object, c_char_p)
rename_capsule = declare(ctypes.pythonapi.PyCapsule_SetName, c_int, py_object, c_char_p)
to_plain = declare(striate.striate_to_dlpack, c_void_p, c_void_p, c_int)
to_versioned = declare(striate.striate_to_dlpack_versioned, c_void_p, c_void_p, c_int)
latest_error = declare(striate.striate_error, c_char_p, c_void_p)
to_string = declare(lua.lua_tolstring, c_char_p, c_void_p, c_int, c_void_p)

# A capsule keeps the address of its name, so these must outlive it.
PLAIN, VERSIONED, USED = b"dltensor", b"dltensor_versioned", b"used_dltensor_versioned"
L = c_void_p(declare(lua.luaL_newstate, c_void_p)())


def run(code):
    """Leaves the code's first result alone on the stack."""
    lua.lua_settop(L, 0)
    failed = lua.luaL_loadstring(L, code.encode()) or lua.lua_pcallk(L, 0, 1, 0, None, None)
    assert not failed, to_string(L, -1, None).decode()


class Export:
    """The value of a Lua expression, as the protocol of the Array API offers it."""

    def __init__(self, expression, is_versioned=True):
        self.expression, self.is_versioned = expression, is_versioned

    def __dlpack_device__(self):
        return 1, 0

    def __dlpack__(self, max_version=None, **_):
        run("return " + self.expression)
        is_versioned = self.is_versioned and max_version is not None
        tensor = (to_versioned if is_versioned else to_plain)(L, -1)
        assert tensor, latest_error(L).decode()
        return new_capsule(tensor, VERSIONED if is_versioned else PLAIN, None)


def give(name, array):
    capsule = array.__dlpack__(max_version=(1, 0))
    tensor = open_capsule(capsule, VERSIONED)
    rename_capsule(capsule, USED)
    assert striate.striate_push_dlpack_versioned(L, c_void_p(tensor)) == 0, latest_error(L).decode()
    lua.lua_setglobal(L, name.encode())


DTYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 complex64 complex128".split()

# Each view has its NumPy form, and says whether its export shares memory.
VIEWS = {
    "t": (lambda a: a, True),
    "t:transpose(1, 3)": (lambda a: a.swapaxes(0, 2), True),
    "t[{2, {2, 3}, {1, 4, 2}}]": (lambda a: a[1, 1:3, ::2], True),
    "t:slice(2, 3, 4)": (lambda a: a[1, 2, 3, ...], True),
    "t:slice{2, 2}:flip(1)": (lambda a: a[1:], True),
    "t:flip(2)": (lambda a: a[:, ::-1], False),
    "t:flip(1):flip(3):transpose()": (lambda a: a[::-1, :, ::-1].swapaxes(1, 2), False),
    "t:flip(3):slice{2, 1}": (lambda a: a[:0], False),
}


def check_exports(consume, as_array):
    for dtype in DTYPES:
        source = (np.arange(24) % 7).astype(dtype).reshape(2, 3, 4)
        for view, (model, is_shared) in VIEWS.items():
            for is_versioned in (False, True):
                run(f"t = (st.range(0, 23) % 7):astype '{dtype}':reshape{{2, 3, 4}}")
                taken = consume(Export(view, is_versioned))
                np.testing.assert_array_equal(as_array(taken), model(source), view, strict=True)
            as_array(taken)[...] = 1
            expected = source.copy()
            if is_shared:
                model(expected)[...] = 1
            np.testing.assert_array_equal(np.from_dlpack(Export("t")), expected, view)
    repeated = consume(Export("st.range(1, 3):broadcast_to{2, 3}"))
    run("collectgarbage()")
    assert as_array(repeated).tolist() == [[1, 2, 3]] * 2


def check_imports(from_array):
    for dtype in DTYPES:
        source = (np.arange(12) % 5).astype(dtype).reshape(3, 4)
        give("u", from_array(source.T[1:]))
        np.testing.assert_array_equal(np.from_dlpack(Export("u:copy()")), source.T[1:], strict=True)
        run("u[1] = u[2]")
        np.testing.assert_array_equal(source[:, 1], source[:, 2])


def check_read_only():
    assert not np.from_dlpack(Export("st.ones(3):broadcast_to{2, 3}")).flags.writeable
    fixed = np.arange(4.0)[::-1]
    fixed.flags.writeable = False
    references = sys.getrefcount(fixed)
    give("u", fixed)
    run("assert(u[1] == 3 and not u:is_writable()) u = nil collectgarbage()")
    assert sys.getrefcount(fixed) == references


lua.luaL_openlibs(L)
assert striate.striate_preload(L, None) == 0
run("st = require 'striate'")
check_exports(np.from_dlpack, lambda array: array)
check_imports(lambda array: array)
check_read_only()
print(f"DLPack: agrees with NumPy {np.__version__}")
if torch:
    check_exports(torch.from_dlpack, torch.Tensor.numpy)
    check_imports(torch.from_numpy)
    assert torch.from_dlpack(Export("st.full(2, 1.5, 'bfloat16')")).equal(torch.full([2], 1.5, dtype=torch.bfloat16))
print(f"DLPack: agrees with PyTorch {torch.__version__}" if torch else "DLPack: PyTorch is absent, and was not tried")
lua.lua_close(L)
