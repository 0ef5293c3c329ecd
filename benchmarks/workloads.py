"""The inputs of each kernel in kernels/, and its result as NumPy computes it."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]


@dataclass
class Image:
    pixels: Array  # Rows, columns and four bytes.


@dataclass
class Workload:
    """A launch. The kernel's first argument is its zeroed output, which is not listed here."""

    arguments: list[Any]
    global_size: tuple[int, ...]
    local_size: tuple[int, ...]
    expected: Array
    work: int  # In any unit that grows as the running time does.
    tolerance: float = 0.0  # As a share of the largest expected value.

    def is_right(self, result: Array) -> bool:
        error = np.abs(result.astype(np.float64) - self.expected).max()
        return bool(error <= self.tolerance * np.abs(self.expected).max())


def source_of(kernel: str) -> str:
    return (Path(__file__).parent / "kernels" / f"{kernel}.cl").read_text()


RANDOM = np.random.default_rng(1)


def floats(*shape: int) -> Array:
    return RANDOM.random(shape, dtype=np.float32)


def integers(limit: int, dtype: type, *shape: int) -> Array:
    return RANDOM.integers(limit, size=shape).astype(dtype)


def shrunk(size: int, reduction: float, multiple: int) -> int:
    return max(1, round(size / reduction / multiple)) * multiple


def side(size: int, reduction: int) -> int:
    return shrunk(size, math.sqrt(reduction), 16)


def saxpy(reduction: int) -> Workload:
    n = shrunk(1 << 23, reduction, 256)
    x, y = floats(n), floats(n)
    return Workload([x, y, np.float32(3)], (n,), (256,), 3 * x + y, n, 1e-6)


def gemm(reduction: int) -> Workload:
    n = shrunk(512, reduction ** (1 / 3), 16)
    a, b = floats(n, n), floats(n, n)
    return Workload([a, b, np.int32(n)], (n, n), (16, 16), a @ b, n**3, 1e-5)


def nbody(reduction: int) -> Workload:
    n = shrunk(4096, math.sqrt(reduction), 64)
    bodies = floats(n, 4)
    expected = np.zeros_like(bodies)
    for other in bodies:
        d = other[:3] - bodies[:, :3]
        expected[:, :3] += d * (other[3] * ((d * d).sum(axis=1, keepdims=True) + 0.01) ** -1.5)
    return Workload([bodies, np.int32(n)], (n,), (64,), expected, n * n, 1e-4)


def mandelbrot(reduction: int) -> Workload:
    n, limit = side(768, reduction), 200
    scale = np.float32(3 / n)
    rows, columns = np.indices((n, n), dtype=np.float32).reshape(2, -1)
    steps = np.zeros(n * n, np.int32)
    # Of the points that have not escaped: x, y, and the constant's two parts.
    state = np.stack([0 * rows, 0 * rows, columns * scale - 2, rows * scale - 1.5])
    alive = np.arange(n * n)
    for _ in range(limit):
        inside = state[0] * state[0] + state[1] * state[1] <= 4
        alive, (x, y, re, im) = alive[inside], state[:, inside]
        steps[alive] += 1
        state = np.stack([x * x - y * y + re, 2 * x * y + im, re, im])
    return Workload([scale, np.int32(limit)], (n, n), (16, 16), steps, int(steps.sum()))


def reduction(reduction: int) -> Workload:
    values = integers(1000, np.uint32, shrunk(1 << 13, reduction, 1), 1024)
    sums = values.sum(axis=1, dtype=np.uint32)
    return Workload([values], (values.size // 4,), (256,), sums, values.size)


def scan(reduction: int) -> Workload:
    values = integers(1000, np.uint32, shrunk(1 << 13, reduction, 1), 256)
    sums = values.cumsum(axis=1, dtype=np.uint32)
    return Workload([values], (values.size,), (256,), sums, values.size)


def histogram(reduction: int) -> Workload:
    groups, each = shrunk(1024, reduction, 1), 8192
    data = integers(256, np.uint8, groups * each)
    counts = np.bincount(data, minlength=256).astype(np.uint32)
    return Workload([data, np.uint32(each)], (groups * 256,), (256,), counts, data.size)


def stencil(reduction: int) -> Workload:
    n = side(2048, reduction)
    heat = floats(n, n)
    edged = np.pad(heat, 1, mode="edge")
    around = edged[1:-1, :-2] + edged[1:-1, 2:] + edged[:-2, 1:-1] + edged[2:, 1:-1]
    return Workload([heat, np.int32(n)], (n, n), (16, 16), heat / 2 + around / 8, n * n, 1e-6)


def transcendentals(reduction: int) -> Workload:
    x = 4 * floats(shrunk(1 << 20, reduction, 256))
    expected = np.exp(-x) * np.sin(6 * x) + np.log(1 + x) * np.cos(x) + x**1.5 + np.sqrt(x)
    return Workload([x], (x.size,), (256,), expected, x.size, 1e-5)


def hashing(reduction: int) -> Workload:
    def rotate(word: Array, bits: int) -> Array:
        rotated: Array = word << np.uint32(bits) | word >> np.uint32(32 - bits)
        return rotated

    n, rounds = shrunk(1 << 17, reduction, 64), 128
    a = np.arange(n, dtype=np.uint32)
    b, c, d = (np.full(n, seed, np.uint32) for seed in (0x9E3779B9, 0x7F4A7C15, 0x85EBCA6B))
    for _ in range(rounds):
        a += b
        d = rotate(d ^ a, 16)
        c += d
        b = rotate(b ^ c, 12)
        a += b & ~c
        d = rotate(d ^ a, 8)
        c += d
        b = rotate(b ^ c, 7)
    return Workload([np.int32(rounds)], (n,), (64,), a ^ b ^ c ^ d, n)


def sparse(reduction: int) -> Workload:
    n = shrunk(1 << 18, reduction, 128)
    starts = np.concatenate([[0], (1 + integers(31, np.int32, n)).cumsum()]).astype(np.int32)
    count = int(starts[-1])
    columns, values, vector = integers(n, np.int32, count), floats(count), floats(n)
    expected = np.add.reduceat(values * vector[columns], starts[:-1])
    return Workload([starts, columns, values, vector], (n,), (128,), expected, count, 1e-5)


def private_sort(reduction: int) -> Workload:
    n = shrunk(1 << 16, reduction, 64)
    values = integers(1 << 30, np.int32, 24, n)
    return Workload([values], (n,), (64,), np.sort(values, axis=0), n)


def transpose(reduction: int) -> Workload:
    n = side(2048, reduction)
    matrix = floats(n, n)
    return Workload([matrix, np.int32(n)], (n, n), (16, 16), matrix.T.copy(), n * n)


def doubles(reduction: int) -> Workload:
    x = floats(shrunk(1 << 18, reduction, 128)).astype(np.float64)
    terms = floats(64).astype(np.float64)
    angle = np.arccos(x)
    expected = np.zeros_like(x)
    for k, term in enumerate(terms):
        expected += term * np.cos(k * angle)
    return Workload([x, terms, np.int32(terms.size)], (x.size,), (128,), expected, x.size, 1e-12)


def sampling(reduction: int) -> Workload:
    n = side(1024, reduction)
    pixels = integers(256, np.uint8, n, n, 4)
    edged = np.pad(pixels.astype(np.float32) / 255, ((0, 1), (0, 1), (0, 0)), mode="edge")
    expected = (edged[:-1, :-1] + edged[1:, :-1] + edged[:-1, 1:] + edged[1:, 1:]) / 4
    return Workload([Image(pixels)], (n, n), (16, 16), expected, n * n, 1e-3)


# Each takes the factor by which its work is to be reduced.
WORKLOADS: dict[str, Callable[[int], Workload]] = {
    make.__name__: make
    for make in (
        saxpy,
        gemm,
        nbody,
        mandelbrot,
        reduction,
        scan,
        histogram,
        stencil,
        transcendentals,
        hashing,
        sparse,
        private_sort,
        transpose,
        doubles,
        sampling,
    )
}
COMPUTE_BOUND = ("gemm", "nbody", "mandelbrot", "transcendentals", "hashing", "doubles")
