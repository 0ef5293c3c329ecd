"""PyOpenCL's array library against NumPy. Package: python3-pyopencl."""

import os
from contextlib import contextmanager
from typing import Any, Iterator

import numpy as np
import pyopencl as cl
import pyopencl.array as cla
from numpy.testing import assert_allclose, assert_array_equal
from pyopencl import algorithm, bitonic_sort, clmath, clrandom, elementwise, reduction, scan

from .common import on_taiga

RANDOM = np.random.default_rng(7)
COUNT = 20011  # A prime, so that no group size divides it.


@contextmanager
def taiga_queue() -> Iterator[Any]:
    # PyOpenCL keeps binaries, which would hide the compiler.
    os.environ["XDG_CACHE_HOME"] = os.getcwd()
    with on_taiga():
        queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()))
        yield queue
        queue.finish()


def check_elementwise() -> None:
    x, y = RANDOM.random((2, COUNT), np.float32)
    with taiga_queue() as queue:
        blend = elementwise.ElementwiseKernel(
            queue.context, "float a, float *x, float *y, float *z", "z[i] = a * x[i] + y[i] / 4"
        )
        z = cla.empty(queue, COUNT, np.float32)
        blend(3, cla.to_device(queue, x), cla.to_device(queue, y), z)
        assert_allclose(z.get(), 3 * x + y / 4, rtol=1e-6)


def check_reduction() -> None:
    whole, real = RANDOM.integers(-1000, 1000, COUNT, np.int32), RANDOM.random(COUNT)
    with taiga_queue() as queue:
        on_device = cla.to_device(queue, whole)
        assert cla.sum(on_device).get() == whole.sum()
        assert cla.max(on_device).get() == whole.max()
        squares = reduction.ReductionKernel(
            queue.context, np.float64, "0", "a + b", "x[i] * x[i]", "double *x"
        )
        assert_allclose(squares(cla.to_device(queue, real)).get(), real @ real, rtol=1e-12)


def check_scan() -> None:
    values = RANDOM.integers(0, 1 << 40, COUNT, np.int64)
    with taiga_queue() as queue:
        assert_array_equal(cla.cumsum(cla.to_device(queue, values)).get(), values.cumsum())
        peaks = scan.InclusiveScanKernel(queue.context, np.int32, "max(a, b)", "0")
        small = (values >> 12).astype(np.int32)
        assert_array_equal(peaks(cla.to_device(queue, small)).get(), np.maximum.accumulate(small))
        odd, count, _ = algorithm.copy_if(cla.to_device(queue, small), "ary[i] & 1")
        assert_array_equal(odd.get()[: count.get()], small[small % 2 == 1])


def check_arrays() -> None:
    with taiga_queue() as queue:
        for dtype in (np.int8, np.uint16, np.int64, np.float32, np.float64, np.complex64):
            a, b = RANDOM.integers(1, 10, (2, COUNT)).astype(dtype)
            assert_array_equal(
                (cla.to_device(queue, a) * cla.to_device(queue, b) + 2).get(), a * b + 2
            )
        order = RANDOM.permutation(COUNT).astype(np.int32)
        halves = cla.arange(queue, COUNT, dtype=np.float32) / 2
        assert_allclose(cla.take(halves, cla.to_device(queue, order)).get(), order / 2, rtol=1e-6)
        assert_array_equal(cla.zeros(queue, COUNT, np.int16).fill(-3).get(), -3)


def check_clmath() -> None:
    functions: dict[str, np.ufunc] = {
        "sqrt": np.sqrt,
        "exp": np.exp,
        "log": np.log,
        "sin": np.sin,
        "tan": np.tan,
        "asin": np.arcsin,
        "atan": np.arctan,
        "cosh": np.cosh,
        "tanh": np.tanh,
    }
    with taiga_queue() as queue:
        for dtype in ("float32", "float64"):
            x = np.linspace(0.001, 0.999, COUNT).astype(dtype)
            for name, reference in functions.items():
                assert_allclose(
                    getattr(clmath, name)(cla.to_device(queue, x)).get(),
                    reference(x),
                    rtol=8 * float(np.finfo(dtype).eps),
                    err_msg=name,
                )


def check_random() -> None:
    with taiga_queue() as queue:
        for generator in (clrandom.PhiloxGenerator, clrandom.ThreefryGenerator):
            source = generator(queue.context, seed=5)
            uniform = source.uniform(queue, 10 * COUNT, np.float32).get()
            bins = np.histogram(uniform, 10, (0, 1))[0]
            assert_allclose(bins, COUNT, rtol=0.03)  # Over four standard deviations.
            normal = source.normal(queue, 10 * COUNT, np.float64).get()
            assert_allclose([normal.mean(), normal.std()], [0, 1], atol=0.01)


def check_sort() -> None:
    keys = RANDOM.integers(0, 1 << 16, 4096, np.int32)
    with taiga_queue() as queue:
        radix = algorithm.RadixSort(queue.context, "int *keys", "keys[i]", ["keys"])
        (by_radix,), _ = radix(cla.to_device(queue, keys), key_bits=16)
        assert_array_equal(by_radix.get(), np.sort(keys))
        by_network, _ = bitonic_sort.BitonicSort(queue.context)(cla.to_device(queue, keys))
        assert_array_equal(by_network.get(), np.sort(keys))


def check_images() -> None:
    pixels = RANDOM.integers(0, 256, (37, 53, 4), np.uint8)
    source = """kernel void mirror(read_only image2d_t in, write_only image2d_t out, sampler_t s) {
                  int x = get_global_id(0), y = get_global_id(1);
                  float4 pixel = read_imagef(in, s, (int2)(get_image_width(in) - 1 - x, y));
                  write_imagef(out, (int2)(x, y), pixel.zyxw);
                }"""
    with taiga_queue() as queue:
        context = queue.context
        given = cl.image_from_array(context, pixels, 4, norm_int=True)
        made = cl.image_from_array(context, 0 * pixels, 4, "w", norm_int=True)
        sampler = cl.Sampler(context, False, cl.addressing_mode.CLAMP, cl.filter_mode.NEAREST)
        cl.Program(context, source).build().mirror(queue, (53, 37), None, given, made, sampler)
        result = np.empty_like(pixels)
        cl.enqueue_copy(queue, result, made, origin=(0, 0), region=(53, 37))
        assert_array_equal(result, pixels[:, ::-1, [2, 1, 0, 3]])
