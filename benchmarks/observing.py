"""The work of the timing model, and the memory of the checker."""

from pathlib import Path

import numpy as np

from launching import counters, launch
from peers import HERE
from workloads import Workload


def instructions(taiga: Path, kernel: str, workload: Workload, folder: Path) -> float | None:
    """The bundles, fetches and writes that all wavefronts execute."""
    source = HERE / "kernels" / f"{kernel}.cl"
    if not launch(taiga, source, workload, folder, "--profile . --timing-sample 0"):
        return None
    counted = counters(folder)
    each = counted["ALUInsts"] + counted["FetchInsts"] + counted["WriteInsts"]
    return counted["Wavefronts"] * each


def shadow_memory(taiga: Path, kernel: str, workload: Workload, folder: Path) -> dict[str, float]:
    """The bytes in the kernel's buffers, and those that --check adds to the process's peak."""
    source = HERE / "kernels" / f"{kernel}.cl"
    # A first launch fills the cache, since the compiler's own peak would hide the rest.
    plain, checked = (
        [launch(taiga, source, workload, folder, options) for _ in range(2)][-1]
        for options in ("--engine interpreter", "--check")
    )
    if plain is None or checked is None:
        return {}
    arrays = [workload.expected, *(a for a in workload.arguments if isinstance(a, np.ndarray))]
    return {
        "buffers": sum(array.nbytes for array in arrays),
        "shadow": checked.peak_bytes - plain.peak_bytes,
    }
