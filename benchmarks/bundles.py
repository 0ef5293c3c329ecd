"""Counts the ALU bundles that Taiga's code and that of LLVM's R600 target execute."""

import json
import subprocess
from pathlib import Path

import numpy as np

from peers import HERE
from workloads import Image, Workload

LLVM = (
    "clang-19 -target r600-- -mcpu=cypress -O2 -c -w -cl-std=CL1.1 -Xclang -mlink-builtin-bitcode"
    " -Xclang /usr/lib/clc/cypress-r600--.bc"
).split()
SCALARS = {"int32": "int", "uint32": "uint", "float32": "float", "float64": "double"}


def executed_bundles(taiga: Path, program: Path, workload: Workload, folder: Path) -> float | None:
    """For each wavefront. None if the program does not run or its result is wrong."""
    words = []
    for place, argument in enumerate([np.zeros_like(workload.expected), *workload.arguments]):
        if isinstance(argument, Image):
            return None
        if isinstance(argument, np.ndarray):
            np.save(folder / f"{place}.npy", argument)
            words.append(f"{place}={place}.npy")
        else:
            words.append(f"{place}={SCALARS[argument.dtype.name]}:{argument.item()!r}")
    for option, sizes in ("--global", workload.global_size), ("--local", workload.local_size):
        words += [option, ",".join(map(str, sizes))]
    words += "--profile . --timing-sample 0 --instruction-budget 10000000 --save 0=out.npy".split()
    process = subprocess.run([taiga, "exec", program, *words], cwd=folder, capture_output=True)
    if process.returncode != 0 or not workload.is_right(np.load(folder / "out.npy")):
        return None
    (launch,) = json.loads((folder / "profile.json").read_text())["launches"]
    return float(launch["counters"]["ALUInsts"])


def compare(taiga: Path, kernel: str, workload: Workload, folder: Path) -> dict[str, float]:
    source, compiled = HERE / "kernels" / f"{kernel}.cl", folder / f"{kernel}.o"
    subprocess.run([*LLVM, source, "-o", compiled], cwd=folder, capture_output=True)
    counts = {
        name: executed_bundles(taiga, program, workload, folder)
        for name, program in (("taiga", source), ("llvm", compiled))
    }
    return {name: count for name, count in counts.items() if count is not None}
