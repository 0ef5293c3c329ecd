"""Prints the timing model's figure beside the card's for each published measurement.

Arguments select measurements by part of their names.
"""

import os
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pyopencl as cl

from measurements import MEASUREMENTS, Argument, Buffer, Image, Local, Measurement

SOURCE = (Path(__file__).parent / "kernels.cl").read_text()


def bind(context: object, argument: Argument) -> object:
    if isinstance(argument, Buffer):
        zeros = np.zeros(argument.size, np.uint8)
        return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=zeros)
    if isinstance(argument, Image):
        return cl.image_from_array(context, np.zeros((argument.height, argument.width, 4), "u4"), 4)
    return cl.LocalMemory(argument.size) if isinstance(argument, Local) else np.int32(argument)


def model(row: Measurement) -> float:
    """Runs in a process of its own, since the chip is chosen when the platform loads."""
    os.environ.update(TAIGA_CHIP=row.chip, TAIGA_TIMING="1")
    context = cl.Context(cl.get_platforms()[0].get_devices())
    queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    macros = "".join(f"#define {name} {value}\n" for name, value in row.macros.items())
    kernel = cl.Program(context, macros + SOURCE).build(cache_dir=False).run
    event = kernel(queue, row.items, row.group, *(bind(context, a) for a in row.arguments))
    event.wait()
    if row.unit == "us":
        return float(event.profile.start - event.profile.queued) / 1e3
    nanoseconds = float(event.profile.end - event.profile.start)
    return nanoseconds / 1e6 if row.unit == "ms" else row.work / nanoseconds


def main() -> None:
    rows = [row for row in MEASUREMENTS if any(word in row.name for word in sys.argv[1:] or [""])]
    errors = []
    print("| Measurement | Model | Card | Unit | Error |\n|---|--:|--:|---|--:|")
    with ProcessPoolExecutor(max_tasks_per_child=1) as pool:
        for row, value in zip(rows, pool.map(model, rows)):
            error = value / row.card - 1
            errors += [abs(error)] if row.fitted else []
            name = row.name if row.fitted else f"{row.name} (bound)"
            cells = name, f"{value:.4g}", f"{row.card:.4g}", row.unit, f"{round(100 * error):+}%"
            print("|", " | ".join(cells), "|", flush=True)
    if errors:
        print(f"\nMean absolute calibration error over {len(errors)} rows: {np.mean(errors):.1%}")


if __name__ == "__main__":
    main()
