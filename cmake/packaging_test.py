"""An installed tree works after it is moved, and the Debian package and the archive hold one."""

import os
import re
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
        ):
            self.assertTrue((self.folder / "root" / file).exists(), file)
        self.assertTrue(any(self.folder.glob("root/usr/share/doc/taiga/third-party/libclc-*")))
        self.assert_works(self.folder / "root/usr")

    def test_archive_needs_only_the_c_and_cxx_runtimes(self):
        script = BUILD / "generated/MakeArchive.cmake"
        subprocess.run(["cmake", "-P", script], cwd=self.folder, check=True)
        (archive,) = self.folder.iterdir()
        output_of("tar", "-C", self.folder, "-xf", archive)
        tree = (self.folder / archive.name.removesuffix(".tar.gz")).rename(self.folder / "my taiga")
        parts = [*tree.glob("bin/*"), *tree.glob("libexec/*"), *tree.glob("lib/*.so")]
        found = set(re.findall(r"(\S+)\.so\S* => (.*)", output_of("ldd", *parts)))
        from_outside = {name for name, path in found if not path.startswith(str(tree))}
        self.assertEqual(from_outside, {"libc", "libm", "libgcc_s", "libstdc++"})
        self.assertTrue((tree / "lib/taiga/loader/libOpenCL.so.1").exists())
        self.assertTrue(any(tree.glob("share/doc/taiga/third-party/libedit*")))
        example = tree / "share/taiga/examples/saxpy"
        report = output_of(tree / "bin/taiga", "run", "--no-cache", "--engine=jit", "--", example)
        self.assertIn("on Taiga", report)


if __name__ == "__main__":
    unittest.main()
