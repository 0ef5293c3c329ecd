"""C++ libraries, each through a program of ours. Packages: libboost1.74-dev, libviennacl-dev."""

from pathlib import Path

from .common import on_taiga, output_of, skip


def build_and_run(program: str, header: str) -> None:
    if not Path("/usr/include", header).exists():
        skip(f"{header} is not installed")
    output_of(
        "clang++-19",
        "-std=c++14",
        "-w",
        "-DCL_TARGET_OPENCL_VERSION=120",
        "-o",
        "program",
        str(Path(__file__).with_name(program)),
        "-lOpenCL",
    )
    with on_taiga():
        output_of("./program")


def check_boost_compute() -> None:
    build_and_run("boost_compute.cc", "boost/compute.hpp")


def check_viennacl() -> None:
    build_and_run("viennacl.cc", "viennacl/vector.hpp")
