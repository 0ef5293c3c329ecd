"""C++ libraries, each through a program of ours.

Packages: libboost-dev, libviennacl-dev, opencl-clhpp-headers.
"""

import os
from pathlib import Path

from random_programs.host import CLANG

from .common import on_taiga, output_of, skip

FOR_1_2 = "-DCL_TARGET_OPENCL_VERSION=120"


def has_opencl_3() -> bool:
    return os.environ.get("TAIGA_CL_VERSION") == "3.0"


def build_and_run(program: str, header: str) -> None:
    """Under 3.0, each library is left at its default version."""
    if not Path("/usr/include", header).exists():
        skip(f"{header} is not installed")
    source = str(Path(__file__).with_name(program))
    version = [] if has_opencl_3() else [FOR_1_2]
    compiler = [CLANG, "--driver-mode=g++", "-std=c++14", "-w"]
    output_of(*compiler, *version, "-o", "program", source, "-lOpenCL")
    with on_taiga():
        output_of("./program")


def check_boost_compute() -> None:
    build_and_run("boost_compute.cc", "boost/compute.hpp")


def check_cxx_bindings() -> None:
    if not has_opencl_3():
        skip("the bindings' default version is 3.0")
    build_and_run("cxx_bindings.cc", "CL/opencl.hpp")


def check_viennacl() -> None:
    build_and_run("viennacl.cc", "viennacl/vector.hpp")
