"""The reference: a generated kernel, compiled by Clang for the host and run by host.c."""

import ctypes
import shutil
import subprocess
from pathlib import Path
from typing import Any

import numpy.typing as npt

# Any version serves, and an installed Taiga comes with none.
CLANG = shutil.which("clang-19") or shutil.which("clang-22") or "clang"
COMPILE = [CLANG, "-O0", "-w", "-fPIC", "-c"]


class Host:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.libraries = 0
        # Its symbols are global because kernels find the built-in functions among them.
        self.launcher = self.load("c", Path(__file__).with_name("host.c").read_text(), True)

    def load(self, language: str, source: str, is_global: bool = False) -> ctypes.CDLL:
        self.libraries += 1  # The loader would take a name that it knows for the same library.
        code, library = self.folder / "code.o", self.folder / f"{self.libraries}.so"
        command = [*COMPILE, "-Dkernel=", "-o", str(code), "-x", language, "-"]
        subprocess.run(command, input=source, text=True, check=True)
        # Linking through Clang would start it a second time, which is half of the cost.
        subprocess.run(["ld", "-shared", "-o", library, code], check=True)
        return ctypes.CDLL(str(library), ctypes.RTLD_GLOBAL if is_global else ctypes.RTLD_LOCAL)

    def run(self, source: str, buffers: list[npt.NDArray[Any]], groups: int, size: int) -> None:
        kernel = self.load("cl", source).run
        self.launcher.launch(kernel, *(buffer.ctypes for buffer in buffers), groups, size)
