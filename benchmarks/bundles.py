"""Counts the ALU bundles that Taiga's code and that of LLVM's R600 target execute."""

import subprocess
from pathlib import Path

from launching import counters, launch
from peers import HERE
from workloads import Workload

LLVM = HERE.parent / "build/llvm"
OPTIONS = "-target r600-- -mcpu=cypress -O2 -c -w -cl-std=CL1.1 -Xclang -mlink-builtin-bitcode"
CLANG = [str(LLVM / "clang"), *OPTIONS.split(), "-Xclang", str(LLVM / "cypress.bc")]
CLANG += ["-mllvm", "-amdgpu-internalize-symbols"]  # Without it, Clang 22 refuses local arrays.


def executed_bundles(taiga: Path, program: Path, workload: Workload, folder: Path) -> float | None:
    """For each wavefront. None if the program does not run or its result is wrong."""
    options = "--profile . --timing-sample 0 --instruction-budget 10000000"
    if not launch(taiga, program, workload, folder, options):
        return None
    return counters(folder)["ALUInsts"]


def compare(taiga: Path, kernel: str, workload: Workload, folder: Path) -> dict[str, float]:
    source, compiled = HERE / "kernels" / f"{kernel}.cl", folder / f"{kernel}.o"
    subprocess.run([*CLANG, source, "-o", compiled], cwd=folder, capture_output=True)
    counts = {
        name: executed_bundles(taiga, program, workload, folder)
        for name, program in (("taiga", source), ("llvm", compiled))
    }
    return {name: count for name, count in counts.items() if count is not None}
