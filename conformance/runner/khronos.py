"""A directory of built programs of the Khronos OpenCL-CTS: tag v2022-11-15-03, or a current one."""

import json
import os
import re
import subprocess
from collections import Counter
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Callable, Iterator

from .model import Evidence, Test, UserError, Verdict

RESULTS = "results.json"
# Many tests return success straight after saying that the device lacks what they test. Those that
# skip one case and go on have passed.
GIVING_UP = re.compile(r"(skipping|not support).*\s+(\w+ passed|\Z)", re.I)
# These give up without a word, but each test that runs launches a kernel.
ALWAYS_LAUNCHING = ("conversions", "device_partition", "math_brute_force")


@dataclass
class Suite:
    name: str
    program: str
    reduced: str = ""  # The program's own options for a shorter run.
    options: str = ""
    tests: tuple[str, ...] = ()  # For a program that does not list them.
    lists_with: str = "-h"
    wimpy: bool = False  # Whether a shorter run sets CL_WIMPY_MODE, which skips its long tests.
    variants: tuple[str, ...] = ()  # Keys of VARIANTS, for an exhaustive run.


# The suite's own list for a full run repeats the image programs with these options.
VARIANTS = {"pitch": "use_pitches", "small": "small_images", "max": "max_images"}
PITCH_AND_MAX = ("pitch", "max")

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
SAMPLERLESS = "images/samplerlessReads/test_samplerless_reads"
ONE_ORDER = "no_offsets CL_RGBA"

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
    Suite("images_copy", "images/clCopyImage/test_cl_copy_images", variants=("small", "max")),
    Suite("images_fill", "images/clFillImage/test_cl_fill_images", variants=PITCH_AND_MAX),
    Suite("images_transfer", TRANSFERS, variants=("max",)),
    Suite("images_transfer_pitch", TRANSFERS, options="use_pitches"),
    Suite("images_methods", "images/kernel_image_methods/test_kernel_image_methods"),
    Suite(
        "images_nearest", STREAMS, ONE_ORDER, "read write CL_FILTER_NEAREST", variants=PITCH_AND_MAX
    ),
    Suite("images_linear", STREAMS, ONE_ORDER, "read CL_FILTER_LINEAR", variants=PITCH_AND_MAX),
    Suite("images_samplerless", SAMPLERLESS, "CL_RGBA", variants=PITCH_AND_MAX),
]

LATER_SUITES = """device_execution device_partition device_timer generic_address_space
    mem_host_flags non_uniform_work_group pipes spirv_new subgroups workgroups"""
EXTENSIONS = """cl_ext_buffer_device_address cl_ext_cxx_for_opencl cl_khr_command_buffer
    cl_khr_external_memory_dma_buf cl_khr_kernel_clock cl_khr_semaphore"""
MUTABLE_DISPATCH = "cl_khr_command_buffer/cl_khr_command_buffer_mutable_dispatch"

CURRENT_SUITES = [
    replace(suite, tests=(), lists_with="--list")
    for suite in (
        *SUITES,
        *(Suite(name, f"{name}/test_{name}") for name in LATER_SUITES.split()),
        *(Suite(name, f"extensions/{name}/test_{name}") for name in EXTENSIONS.split()),
        Suite("mutable_dispatch", f"extensions/{MUTABLE_DISPATCH}/test_cl_khr_mutable_dispatch"),
        Suite("c11_atomics", "c11_atomics/test_c11_atomics"),
        Suite("svm", "SVM/test_svm"),
    )
]


def programs_in(directory: Path) -> Path:
    inner = directory / "test_conformance"
    return inner if inner.is_dir() else directory


def is_current(directory: Path) -> bool:
    """The older suite takes --list for the name of a test, and fails."""
    programs = (programs_in(directory) / suite.program for suite in CURRENT_SUITES)
    program = next(filter(Path.exists, programs), None)
    if program is None:
        return False
    without_platform = {**os.environ, "OCL_ICD_VENDORS": os.devnull}
    listing = subprocess.run([program, "--list"], capture_output=True, env=without_platform)
    return listing.returncode == 0


def judge(evidence: Evidence) -> Verdict:
    # A program that finds the device too old exits with 0, so only its own record counts.
    record = evidence.folder / RESULTS
    if not record.exists():
        return Verdict("skip" if evidence.exit_status == 0 else "fail")
    results = Counter(json.loads(record.read_text())["results"].values())
    if results["fail"] or evidence.exit_status != 0:
        return Verdict("fail")
    gave_up = evidence.launches == 0 and GIVING_UP.search(evidence.log)
    return Verdict("pass" if results["pass"] and not gave_up else "skip")


def judge_by_launches(evidence: Evidence) -> Verdict:
    verdict = judge(evidence)
    return Verdict("skip") if verdict.status == "pass" and evidence.launches == 0 else verdict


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


def with_variants(suites: list[Suite]) -> Iterator[Suite]:
    for suite in suites:
        yield suite
        for variant in suite.variants:
            options = f"{suite.options} {VARIANTS[variant]}"
            yield replace(suite, name=f"{suite.name}_{variant}", options=options)


def suite_tests(
    directory: Path, exhaustive: bool, is_wanted: Callable[[str], bool], environment: dict[str, str]
) -> Iterator[Test]:
    suites = CURRENT_SUITES if is_current(directory) else SUITES
    for suite in with_variants(suites) if exhaustive else suites:
        prefix = f"khronos/{suite.name}"
        if not is_wanted(prefix):
            continue
        program = programs_in(directory) / suite.program
        if not program.exists():
            raise UserError(f"{program} is missing; --khronos names the suite's build directory")
        options = suite.options.split() + ([] if exhaustive else suite.reduced.split())
        variables = {"CL_WIMPY_MODE": "1"} if suite.wimpy and not exhaustive else {}
        for name in suite.tests or list_tests(program, suite.lists_with, environment):
            yield Test(
                f"{prefix}/{name}",
                prefix,
                [str(program), *options, name],
                judge_by_launches if suite.name in ALWAYS_LAUNCHING else judge,
                variables,
                program.parent,
                {"CL_CONFORMANCE_RESULTS_FILENAME": RESULTS},  # Some tests change directory.
            )
