"""The taiga command, as users type it."""

import os
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["TAIGA_BUILD_DIR"])
ROOT = Path(__file__).resolve().parent.parent
SCALE = "kernel void scale(global int* x) { x[get_global_id(0)] *= FACTOR; }\n"


class Command(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "k.cl").write_text(SCALE)

    def taiga(self, *words, status=0, **environment):
        process = subprocess.run(
            [BUILD / "bin/taiga", *words],
            cwd=self.folder,
            text=True,
            capture_output=True,
            env={**os.environ, **environment},
        )
        self.assertEqual(process.returncode, status, process.stdout + process.stderr)
        return process

    def test_run_shows_only_taiga_and_options_win_over_variables(self):
        listing = self.taiga("run", "--chip", "Cedar", "--", "clinfo", "-l", TAIGA_CHIP="redwood")
        self.assertRegex(listing.stdout, r"\APlatform #0: Taiga\n.*Device #0: Cedar\n\Z")

    def test_run_passes_on_arguments_and_status(self):
        shown = self.taiga("run", "sh", "-c", 'echo "$1"; exit 7', "sh", "--chip a b", status=7)
        self.assertEqual(shown.stdout, "--chip a b\n")

    def test_mistakes_are_named(self):
        (self.folder / "bad.cl").write_text("\nkernel void k() { oops }")
        for words, status, message in (
            ("run -- no-such-program", 127, "cannot run no-such-program"),
            ("run --chip tahiti -- true", 2, "the chips are cypress"),
            ("run --threads many -- true", 2, "--threads: 'many' is not a whole number"),
            ("run --no-such-option -- true", 2, "--no-such-option"),
            ("run", 2, "APP is required"),
            ("", 2, "Subcommands"),
            ("compile missing.cl", 1, "cannot read missing.cl"),
            ("compile k.txt", 1, "must end in .cl"),
            ("compile bad.cl", 1, "bad.cl:2:19: error"),
            ("compile k.cl --emit elf", 2, "elf"),
            ("compile k.cl -D FACTOR=2 -o ./k.cl", 1, "would overwrite the input"),
            ("disasm k.cl", 1, "k.cl: "),
        ):
            with self.subTest(words):
                self.assertIn(message, self.taiga(*words.split(), status=status).stderr)
        self.assertEqual((self.folder / "k.cl").read_text(), SCALE)

    def test_wrong_variable_hides_the_platform_and_says_why(self):
        process = subprocess.run(
            ["clinfo", "-l"],
            capture_output=True,
            text=True,
            env={
                **os.environ,
                "OCL_ICD_VENDORS": str(BUILD / "vendors"),
                "TAIGA_DEVICE_MEMORY": "1",
            },
        )
        self.assertEqual(process.stdout, "")
        self.assertIn("device memory must be 512 to 2048 MiB", process.stderr)

    def test_il_compiles_to_the_same_machine_code_as_its_source(self):
        sources = [*ROOT.glob("conformance/cases/*.cl"), *ROOT.glob("benchmarks/kernels/*.cl")]
        self.assertGreater(len(sources), 20)
        for source in sources:
            with self.subTest(source.name):
                (self.folder / "k.il").write_text(
                    self.taiga("compile", source, "--emit", "il").stdout
                )
                self.assertEqual(
                    self.taiga("compile", "k.il").stdout, self.taiga("compile", source).stdout
                )

    def test_binary_lists_as_its_source_does(self):
        compile = ("compile", "k.cl", "-D", "FACTOR=('a' + 1)")
        self.taiga(*compile, "--emit", "binary", "-o", "k.bin")
        self.assertEqual(self.taiga("disasm", "k.bin").stdout, self.taiga(*compile).stdout)
        self.assertIn(
            "it has: scale", self.taiga("disasm", "k.bin", "--kernel", "x", status=1).stderr
        )

    def test_binary_shows_its_build_options(self):
        self.taiga("compile", "k.cl", "-D", "FACTOR=3", "--emit", "binary", "-o", "k.bin")
        options = self.taiga("disasm", "k.bin", "--emit", "options").stdout
        self.assertEqual(shlex.split(options), ["-D", "FACTOR=3"])

    def test_statistics(self):
        (self.folder / "k.cl").write_text(
            "kernel void pick(global int* x) { local int t[100]; t[x[0]] = 1; x[1] = t[x[2]]; }"
        )
        self.assertRegex(
            self.taiga("compile", "k.cl", "--stats").stdout,
            r"\Akernel +registers +scratch +LDS.*\npick +\d+ +0 +400 .*% +[12] +1\n\Z",
        )

    def test_passes_are_listed_and_switches_add_up(self):
        listing = self.taiga("compile", "--list-passes").stdout
        self.assertRegex(listing, r"\noptimize +front end +optional")
        self.assertRegex(listing, r"\nschedule +back end +required")
        switches = "--print-after find-kernels --print-after optimize,schedule".split()
        log = self.taiga("compile", "k.cl", "-DFACTOR=3", *switches).stderr
        self.assertRegex(log, r"(?s); After find-kernels.*alloca.*; After optimize")
        self.assertIn("; After schedule", log)

    def test_source_as_windows_saves_it(self):
        clean = self.taiga("compile", "k.cl", "-DFACTOR=3").stdout
        (self.folder / "k.cl").write_text(SCALE, encoding="utf-8-sig", newline="\r\n")
        self.assertEqual(self.taiga("compile", "k.cl", "-DFACTOR=3").stdout, clean)

    def test_doctor_follows_registration(self):
        vendors = {"OCL_ICD_VENDORS": str(self.folder)}
        self.assertIn("nothing names Taiga", self.taiga("doctor", status=1, **vendors).stdout)
        (self.folder / "taiga.icd").write_text("/moved/libtaiga.so\n")
        self.assertIn("not this installation", self.taiga("doctor", status=1, **vendors).stdout)
        self.taiga("register", self.folder)
        self.assertIn("the loader lists Taiga", self.taiga("doctor", **vendors).stdout)
        self.assertIn(
            "TAIGA_ENGINE", self.taiga("doctor", status=1, TAIGA_ENGINE="x", **vendors).stdout
        )
        self.taiga("unregister", self.folder)
        self.assertFalse((self.folder / "taiga.icd").exists())

    def test_binaries_of_every_format_version_run(self):
        data = "out=int[9] bytes=char[8] table=7,100 shared=int[4] picture=int[1,8]:iota scale=2"
        for version in 1, 2, 3:
            binary = ROOT / f"cli/stored/program-{version}.bin"
            printed = self.taiga("exec", binary, "--global=8", "--local=4", *data.split()).stdout
            for line in ("last of 8", "out[0] = 103 100 121 110 155 136 205 178", "out[8] = 8",
                         "bytes[0] = 2 3 4 5 6 7 8 9"):
                self.assertIn(line, printed.splitlines())

    def test_a_build_under_a_cap_on_memory_names_the_cause(self):
        statements = "".join(f"if (x[{i}]) x[{i} + *x] = {i};" for i in range(20000))
        (self.folder / "long.cl").write_text(f"kernel void k(global int* x) {{ {statements} }}")
        for kib in 130000, 170000, 210000:
            line = f'ulimit -v {kib}; "$0" compile --no-cache long.cl'
            printed = self.taiga("run", "sh", "-c", line, BUILD / "bin/taiga", status=1).stderr
            self.assertIn("ran out of memory", printed)

    def test_a_kernel_of_thousands_of_blocks_is_right(self):
        step = "{{ uint t = {0}; for (int j = 0; j < n; ++j) t += a >> j; if (t & 1) a ^= t; }}"
        body = "\n".join(step.format(k) for k in range(400))
        (self.folder / "long.cl").write_text(
            f"kernel void k(global uint* x, int n) {{ uint a = *x; {body} *x = a; }}"
        )
        a = 12345
        for k in range(400):
            t = (k + a + (a >> 1) + (a >> 2)) % 2**32
            a ^= t if t & 1 else 0
        printed = self.taiga("exec", "long.cl", "--global=1", "x=uint:12345", "n=3").stdout
        self.assertEqual(printed.split(), ["x[0]", "=", str(a)])

    def test_completion_and_manual(self):
        script = self.taiga("completion").stdout + (
            'COMP_WORDS=(taiga run --engine i); COMP_CWORD=3; _taiga; echo "${COMPREPLY[@]}"'
        )
        self.assertEqual(
            subprocess.check_output(["bash", "-c", script], text=True), "interpreter\n"
        )
        self.assertIn("TAIGA_CL_VERSION", self.taiga("manual").stdout)


if __name__ == "__main__":
    unittest.main()
