"""Taiga beside PoCL, which has another LLVM, in one process. Package: pocl-opencl-icd."""

import ctypes
import os
from pathlib import Path

import numpy as np
import pyopencl as cl
import pyopencl.array as cla
from numpy.testing import assert_array_equal

from .common import on_taiga


def alternate(*names: str) -> None:
    """Loads the two platforms in this order, and then lets them take turns at new kernels."""
    libraries = {"Taiga": os.environ["OCL_ICD_VENDORS"], "Portable": "libpocl.so.2"}
    for name in names:
        ctypes.CDLL(libraries[name])
        Path(f"{name}.icd").write_text(libraries[name])
    os.environ.update(OCL_ICD_VENDORS=os.getcwd(), XDG_CACHE_HOME=os.getcwd(), TAIGA_ENGINE="jit")
    platforms = {platform.name.split()[0]: platform for platform in cl.get_platforms()}
    with on_taiga():
        for dtype in (np.int32, np.float32):
            for name in names:
                queue = cl.CommandQueue(cl.Context(platforms[name].get_devices()))
                values = np.arange(1000).astype(dtype)
                assert_array_equal((cla.to_device(queue, values) * 3).get(), values * 3)


def check_taiga_first() -> None:
    alternate("Taiga", "Portable")


def check_pocl_first() -> None:
    alternate("Portable", "Taiga")
