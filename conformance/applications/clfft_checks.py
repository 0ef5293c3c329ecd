"""clFFT against NumPy. Package: python3-gpyfft."""

import numpy as np
import pyopencl.array as cla
from gpyfft.fft import FFT
from numpy.testing import assert_allclose

from .pyopencl_checks import RANDOM, taiga_queue


def check_transforms() -> None:
    with taiga_queue() as queue:
        for shape, dtype in (
            ((64,), np.complex64),
            ((1000,), np.complex64),
            ((16384,), np.complex64),
            ((96, 128), np.complex64),
            ((8, 12, 10), np.complex64),
            ((4096,), np.complex128),
        ):
            signal = (RANDOM.normal(size=shape) + 1j * RANDOM.normal(size=shape)).astype(dtype)
            data = cla.to_device(queue, signal)
            FFT(queue.context, queue, data).enqueue()
            expected = np.fft.fftn(signal)
            tolerance = 20 * float(np.finfo(signal.dtype).eps) * np.abs(expected).max()
            assert_allclose(data.get(), expected, rtol=0, atol=tolerance, err_msg=str(shape))
