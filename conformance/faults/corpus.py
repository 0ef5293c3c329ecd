"""Reads corpus.txt. As a program, runs the kernels that it is given the names of, or all."""

import re
import sys
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ITEMS, GROUP = 256, 128
DIFFERENCE = r"<<<(.*?)\|\|\|(.*?)>>>"
FLOAT_KINDS = {"nan", "infinity", "denormal"}
PARAMETERS = {
    "out": "global int*",
    "in": "global const int*",
    "fresh": "global int*",
    "nothing": "global int*",
    "read_only_buffer": "global int*",
    "write_only_buffer": "global int*",
    "mapped_to_read": "global int*",
    "half_mapped_to_write": "global int*",
    "table": "constant int*",
    "shared": "local int*",
    "picture": "read_only image2d_t",
    "canvas": "write_only image2d_t",
    "n": "int",
}


@dataclass
class Kernel:
    name: str
    kind: str  # Empty for a clean twin.
    body: str
    needs_check_floats: bool

    def parameters(self) -> list[str]:
        return [name for name in PARAMETERS if re.search(rf"\b{name}\b", self.body)]

    def source(self) -> str:
        parameters = ", ".join(f"{PARAMETERS[name]} {name}" for name in self.parameters())
        return (
            f"kernel void {self.name}({parameters}) {{\n"
            f"const int i = get_global_id(0), l = get_local_id(0);\n{self.body}}}\n"
        )


def kernels() -> list[Kernel]:
    text = Path(__file__).with_name("corpus.txt").read_text()
    return [
        Kernel(name + suffix, fault, re.sub(DIFFERENCE, side, body), kind in FLOAT_KINDS)
        for kind, name, body in re.findall(r"^== (\S+) (\S+)\n(.*?)(?=^==|\Z)", text, re.M | re.S)
        for suffix, fault, side in (("_faulty", kind, r"\1"), ("_clean", "", r"\2"))
    ]


def program(chosen: list[Kernel]) -> str:
    return "constant int primes[4] = {2, 3, 5, 7};\n" + "".join(k.source() for k in chosen)


def marked_line(kernel: Kernel, chosen: list[Kernel]) -> int:
    source = program(chosen)
    return source.count("\n", 0, source.index("// here", source.index(f" {kernel.name}("))) + 1


def run(chosen: list[Kernel]) -> None:
    import numpy as np
    import pyopencl as cl

    warnings.simplefilter("ignore")
    context = cl.Context(cl.get_platforms()[0].get_devices())
    queue = cl.CommandQueue(context)
    flags = cl.mem_flags
    mappings: list[Any] = []

    def buffer(access: int = flags.READ_WRITE, count: int = ITEMS, step: int = 1) -> Any:
        values = np.arange(count, dtype=np.int32) * step
        return cl.Buffer(context, access | flags.COPY_HOST_PTR, hostbuf=values)

    def mapped(access: int, count: int) -> Any:
        memory = buffer()
        mappings.append(cl.enqueue_map_buffer(queue, memory, access, 0, count, np.int32)[0])
        return memory

    pixels = np.zeros((16, 16, 4), np.float32)
    makers: dict[str, Any] = {
        "out": lambda: buffer(step=0),
        "in": buffer,
        "fresh": lambda: cl.Buffer(context, flags.READ_WRITE, 4 * ITEMS),
        "nothing": lambda: np.uintp(0),  # A null handle; PyOpenCL 2025 refuses None here.
        "read_only_buffer": lambda: buffer(flags.READ_ONLY),
        "write_only_buffer": lambda: buffer(flags.WRITE_ONLY),
        "mapped_to_read": lambda: mapped(cl.map_flags.READ, ITEMS),
        "half_mapped_to_write": lambda: mapped(cl.map_flags.WRITE, ITEMS // 2),
        "table": lambda: buffer(count=16),
        "shared": lambda: cl.LocalMemory(4 * GROUP),
        "picture": lambda: cl.image_from_array(context, pixels, 4, "r"),
        "canvas": lambda: cl.image_from_array(context, pixels, 4, "w"),
        "n": lambda: np.int32(ITEMS),
    }
    built = cl.Program(context, program(chosen)).build(cache_dir=False)
    for kernel in chosen:
        arguments = [makers[name]() for name in kernel.parameters()]
        entry = cl.Kernel(built, kernel.name)
        for index, argument in enumerate(arguments):
            entry.set_arg(index, argument)
        try:
            cl.enqueue_nd_range_kernel(queue, entry, (ITEMS,), (GROUP,)).wait()
        except cl.Error:
            if kernel.kind != "deadlock":
                raise
        while mappings:
            mappings.pop().base.release(queue)


if __name__ == "__main__":
    run([kernel for kernel in kernels() if kernel.name in sys.argv[1:] or not sys.argv[1:]])
