"""The base of tests that type commands in a folder of their own."""

import os
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

BUILD = Path(os.environ["TAIGA_BUILD_DIR"])
TAIGA = BUILD / "bin/taiga"
CLANG = BUILD / "llvm/clang"
SOURCE = Path(__file__).resolve().parents[2]
HOSTS = SOURCE / "runtime/testing/hosts.py"


class CommandTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        inherited = {name: value for name, value in os.environ.items() if "TAIGA_" not in name}
        self.environment = {**inherited, "XDG_CACHE_HOME": str(self.folder / "cache")}

    def write(self, name: str, text: str) -> None:
        (self.folder / name).write_text(text)

    def run_in_folder(self, command: str) -> None:
        subprocess.run(shlex.split(command), cwd=self.folder, env=self.environment, check=True,
                       stdout=subprocess.DEVNULL)

    def taiga(self, words: str, status: int = 0, **options: Any) -> str:
        """Gives standard output and standard error as one text."""
        process = subprocess.run(
            [str(TAIGA), *shlex.split(words)], cwd=self.folder, env=self.environment, text=True,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=120, **options)
        self.assertEqual(process.returncode, status, process.stdout)
        return str(process.stdout)
