"""An installed tree works after it is moved, and the Debian package holds such a tree."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["TAIGA_BUILD_DIR"])


def output_of(*command, **environment):
    return subprocess.run(
        command, check=True, stdout=subprocess.PIPE, text=True, env={**os.environ, **environment}
    ).stdout


class Packaging(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def assert_works(self, prefix):
        vendors = self.folder / "vendors"
        output_of(prefix / "bin/taiga", "register", vendors)
        self.assertEqual((vendors / "taiga.icd").read_text(), f"{prefix}/lib/libtaiga.so\n")
        report = output_of(
            BUILD / "examples/saxpy",
            OCL_ICD_VENDORS=str(vendors),
            TAIGA_NO_CACHE="1",
            TAIGA_ENGINE="jit",
        )
        self.assertIn("on Taiga", report)
        for part in ("bin", "lib", "libexec", "share/taiga"):
            self.assertEqual(
                *({path.name for path in (root / part).iterdir()} for root in (prefix, BUILD))
            )

    def test_moved_tree(self):
        output_of("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        self.assert_works((self.folder / "first").rename(self.folder / "moved here"))

    def test_debian_package(self):
        output_of("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.folder)
        (package,) = self.folder.glob("taiga_*.deb")
        dependencies = output_of("dpkg-deb", "--field", package, "Depends")
        self.assertIn("libstdc++6", dependencies)
        self.assertNotIn("-dev", dependencies)
        output_of("dpkg-deb", "--raw-extract", package, self.folder / "root")
        for file in (
            "DEBIAN/postinst",
            "DEBIAN/prerm",
            "usr/share/man/man1/taiga.1.gz",
            "usr/share/bash-completion/completions/taiga",
            "usr/share/doc/taiga/third-party/libclc-19.copyright",
        ):
            self.assertTrue((self.folder / "root" / file).exists(), file)
        self.assert_works(self.folder / "root/usr")


if __name__ == "__main__":
    unittest.main()
