"""A directory of built programs of the Khronos OpenCL-CTS, tag v2022-11-15-03."""

import json
import re
import subprocess
from collections import Counter
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Callable, Iterator

from .model import Evidence, Test, UserError, Verdict

RESULTS = "results.json"


@dataclass
class Suite:
    name: str
    program: str
    reduced: str = ""  # The program's own options for a shorter run.
    options: str = ""
    tests: tuple[str, ...] = ()  # For a program that does not list them.
    lists_with: str = "-h"
    wimpy: bool = False  # Whether a shorter run sets CL_WIMPY_MODE, which skips its long tests.


NUMBERS = ("uchar", "char", "ushort", "short", "uint", "int", "float", "double", "ulong", "long")
CONVERSIONS = tuple(
    f"{to}{saturation}{rounding}_{source}"
    for to, saturation, rounding, source in product(
        NUMBERS, ("", "_sat"), ("", "_rte", "_rtp", "_rtn", "_rtz"), NUMBERS
    )
    if not (saturation and to in ("float", "double"))
)

PLAIN_SUITES = """api atomics basic buffers commonfns compiler computeinfo contractions events
    geometrics printf profiling relationals vectors"""
TRANSFERS = "images/clReadWriteImage/test_cl_read_write_images"
STREAMS = "images/kernel_read_write/test_image_streams"

SUITES = [
    *(Suite(name, f"{name}/test_{name}") for name in PLAIN_SUITES.split()),
    Suite("allocations", "allocations/test_allocations", options="single 5"),
    Suite("allocations_multiple", "allocations/test_allocations", options="multiple 5"),
    Suite("conversions", "conversions/test_conversions", "-w -[4096]", tests=CONVERSIONS),
    Suite("half", "half/test_half", "-w -[4096]"),
    Suite("integer_ops", "integer_ops/test_integer_ops", wimpy=True),
    Suite("math_brute_force", "math_brute_force/test_bruteforce", "-w -[1024]", lists_with="-p"),
    Suite("multiple_device_context", "multiple_device_context/test_multiples"),
    Suite("select", "select/test_select", "-w -[4096]"),
    Suite("thread_dimensions", "thread_dimensions/test_thread_dimensions", wimpy=True),
    Suite("images_info", "images/clGetInfo/test_cl_get_info"),
    Suite("images_copy", "images/clCopyImage/test_cl_copy_images"),
    Suite("images_fill", "images/clFillImage/test_cl_fill_images"),
    Suite("images_transfer", TRANSFERS),
    Suite("images_transfer_pitch", TRANSFERS, options="use_pitches"),
    Suite("images_methods", "images/kernel_image_methods/test_kernel_image_methods"),
    Suite("images_nearest", STREAMS, "no_offsets CL_RGBA", "read write CL_FILTER_NEAREST"),
    Suite("images_linear", STREAMS, "no_offsets CL_RGBA", "read CL_FILTER_LINEAR"),
    Suite("images_samplerless", "images/samplerlessReads/test_samplerless_reads", "CL_RGBA"),
]


def judge(evidence: Evidence) -> Verdict:
    # A program that finds the device too old exits with 0, so only its own record counts.
    record = evidence.folder / RESULTS
    if not record.exists():
        return Verdict("skip" if evidence.exit_status == 0 else "fail")
    results = Counter(json.loads(record.read_text())["results"].values())
    if results["fail"] or evidence.exit_status != 0:
        return Verdict("fail")
    # Many tests return success after saying that the device lacks what they test.
    gave_up = evidence.launches == 0 and re.search("skipping|not support", evidence.log, re.I)
    return Verdict("pass" if results["pass"] and not gave_up else "skip")


def list_tests(program: Path, option: str, environment: dict[str, str]) -> list[str]:
    usage = subprocess.run(
        [program, option],
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ).stdout
    listing = re.split(r"(?im)^\s*(?:(?:test|math function) names.*|-h\tHelp)$", usage)[-1]
    names = re.findall(r"^\t+(\w+)$", listing, re.M)
    if not names:
        raise UserError(f"{program} {option} lists no tests:\n{usage[-500:]}")
    return names


def suite_tests(
    directory: Path, exhaustive: bool, is_wanted: Callable[[str], bool], environment: dict[str, str]
) -> Iterator[Test]:
    if (directory / "test_conformance").is_dir():
        directory /= "test_conformance"
    for suite in SUITES:
        prefix = f"khronos/{suite.name}"
        if not is_wanted(prefix):
            continue
        program = directory / suite.program
        if not program.exists():
            raise UserError(f"{program} is missing; --khronos names the suite's build directory")
        options = suite.options.split() + ([] if exhaustive else suite.reduced.split())
        variables = {"CL_WIMPY_MODE": "1"} if suite.wimpy and not exhaustive else {}
        for name in suite.tests or list_tests(program, suite.lists_with, environment):
            yield Test(
                f"{prefix}/{name}",
                prefix,
                [str(program), *options, name],
                judge,
                variables,
                program.parent,
                {"CL_CONFORMANCE_RESULTS_FILENAME": RESULTS},  # Some tests change directory.
            )
