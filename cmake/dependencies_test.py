"""On a system that lacks something, the build names all of it at once."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


class Dependencies(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_cmake_names_every_missing_library(self):
        hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("fmt", "CLI11", "LLVM")]
        process = subprocess.run(["cmake", "-S", ROOT, "-B", self.folder, "-G", "Ninja", *hidden],
                                 capture_output=True, text=True)
        self.assertNotEqual(process.returncode, 0)
        for name in "fmt", "CLI11", r"LLVM \d\d, with":
            self.assertRegex(process.stderr, rf"\n +{name}")
        self.assertNotIn("nlohmann", process.stderr)

    def setup_without_apt(self, *programs):
        for name in "dirname", *programs:
            (self.folder / name).symlink_to(shutil.which(name))
        return subprocess.run([ROOT / "scripts/setup", "build"], capture_output=True, text=True,
                              env={**os.environ, "PATH": str(self.folder)})

    def test_without_apt_the_missing_tools_are_named(self):
        process = self.setup_without_apt()
        self.assertEqual(process.returncode, 1)
        self.assertIn("cmake ninja", process.stderr)

    def test_without_apt_the_build_goes_ahead_if_it_can(self):
        self.assertEqual(self.setup_without_apt("cmake", "ninja").returncode, 0)


if __name__ == "__main__":
    unittest.main()
