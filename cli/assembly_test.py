"""Listings that assemble again, as users make and run them."""

import os
import re
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

TAIGA = Path(os.environ["TAIGA_BUILD_DIR"]) / "bin/taiga"
ROOT = Path(__file__).resolve().parent.parent
TABLE = """constant int primes[] = {2, 3, 5, 7};
kernel void k(global int* o, int n) { for (int i = 0; i < n; ++i) o[i] = primes[i % 4] * FACTOR; }
"""
# Each wavefront stores twice: its place in an ordered allocation, and what a jump table gives it.
SEVERAL_STEPS = """.version 1
.kernel "k"
.loop_constant 0, 2, 3, 1
  ALU:
    0 x: AND_INT R2.x, WAVE_ID_IN_GRP, 1
      y: MOV R2.y, 2
      z: MOV R2.z, 0
    1 x: MOVA_INT A0.x, R2.x
    2 x: SET_CF_IDX0 ____
  GDS:
    GDS_ORDERED_ALLOC_RET R3.x___, R2.y00 BCAST_FIRST_REQ
  GWS_BARRIER VALUE(4)
  LOOP_START ADDR(6)
4 ALU:
    z: ADD_INT R2.z, R2.z, AL
  LOOP_END ADDR(4)
6 JUMPTABLE JUMPTABLE_SEL(4) ADDR(8)
  JUMP COND(1) ADDR(9)
8 ALU:
    z: ADD_INT R2.z, R2.z, 2
9 ALU:
    0 x: LSHR_INT R4.x, WAVE_ID_IN_GRP, 1
    1 x: SUB_INT R4.x, R2.z, R4.x
      y: SUB_INT R4.y, R2.z, R4.x
  MEM_EXPORT_WRITE_IND: VEC_PTR[0+R3.x].xy__, R4
END_OF_PROGRAM
"""


def code_of(binary: bytes, kernel: str) -> bytes:
    """In a program binary, a kernel's name, ABI and mode come before its counted words."""
    name = len(kernel).to_bytes(4, "little") + kernel.encode()
    start = binary.index(name) + len(name) + 2
    return binary[start + 4:][:4 * int.from_bytes(binary[start:start + 4], "little")]


class Assembly(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "k.cl").write_text(TABLE)

    def taiga(self, words: str, status: int = 0) -> str:
        process = subprocess.run([str(TAIGA), *shlex.split(words)], cwd=self.folder, text=True,
                                 stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(process.returncode, status, process.stdout)
        return process.stdout

    def check_round_trip(self, binary: Path) -> None:
        listing = self.taiga(f"disasm '{binary}' --emit asm")
        (self.folder / "again.s").write_text(listing)
        self.taiga("compile again.s --emit binary -o again.bin")
        self.assertEqual(self.taiga("disasm again.bin"), self.taiga(f"disasm '{binary}'"))
        for kernel in re.findall(r'^\.kernel "(\w+)"', listing, re.MULTILINE):
            code = code_of((self.folder / "again.bin").read_bytes(), kernel)
            self.assertGreater(len(code), 0)
            self.assertIn(code, binary.read_bytes())

    def test_the_corpus_assembles_to_the_same_bytes(self) -> None:
        folders = "conformance/cases", "examples/*", "benchmarks/kernels", "*/stored", "*/*/stored"
        sources = [source for folder in folders for source in ROOT.glob(f"{folder}/*.[ci]l")]
        self.assertGreater(len(sources), 50)
        for index, source in enumerate(sorted(sources)):
            with self.subTest(source.name):
                chip = "cedar" if source.suffix == ".il" and index % 2 else "cypress"
                self.taiga(f"compile '{source}' --chip {chip} --emit binary -o first.bin")
                self.check_round_trip(self.folder / "first.bin")
        for binary in [*ROOT.glob("cli/stored/**/*.bin"), *ROOT.glob("runtime/stored/*.bin")]:
            with self.subTest(binary.name):
                self.check_round_trip(binary)

    def test_an_edited_opencl_kernel_keeps_its_arguments_and_constants(self) -> None:
        listing = self.taiga("compile k.cl -D FACTOR=1001 --emit asm")
        edited, count = re.subn(r"\(0x000003E9, \S+\)", "(10)", listing)
        self.assertEqual(count, 1)
        (self.folder / "k.s").write_text(edited)
        self.taiga("exec k.s --global 1 o=int[5] n=5 --expect o=int:20,30,50,70,20")

    def test_an_il_kernel_keeps_its_declarations(self) -> None:
        (self.folder / "k.il").write_text("""il_cs_2_0 dcl_num_thread_per_group 2
            dcl_uav_id(3)_type(1d)_fmtx(uint) uav_store_id(3) vaTid, g[vaTid.x].w end""")
        self.taiga("compile k.il --emit asm -o k.s")
        self.taiga("exec k.s g=uint4[2]:iota uav3=uint[2] --expect uav3=uint:3,7")

    def test_the_listing_in_the_manual_runs(self) -> None:
        page = (ROOT / "docs/assembler.md").read_text()
        listing, command = re.findall(r"```\w*\n(.*?)```", page, re.DOTALL)[1:3]
        (self.folder / "scale.s").write_text(listing)
        self.taiga(command.removeprefix("taiga "))

    def test_tools_follow_what_the_device_makes_of_several_steps(self) -> None:
        (self.folder / "k.s").write_text(SEVERAL_STEPS)
        sums = "--expect g=int:7,7,9,9,6,6,8,8"
        for tool in "", "--check", "--timing", "--trace events", "--profile p", "--perturb 1":
            with self.subTest(tool):
                self.taiga(f"exec k.s --global 256 --local 256 g=int[8] {sums} {tool}")

    def test_tuning_by_hand_gives_the_same_bits_sooner(self) -> None:
        times = []
        for name in "julia.il", "julia.s":
            output = self.taiga(
                f"exec '{ROOT}/examples/assembly/{name}' --global 10240 --timing "
                f"cb0=float4:-0.3905,0.5868,0.00005,0 g=float4[10240] --save g={name}.raw")
            times += [float(time) for time in re.findall(r"took ([\d.]+) ms", output)]
        compiled, tuned = ((self.folder / f"julia.{kind}.raw").read_bytes() for kind in ("il", "s"))
        self.assertEqual(tuned, compiled)
        self.assertGreater(len(set(tuned)), 100)
        self.assertLess(times[1], 0.8 * times[0])

    def test_mistakes_are_named(self) -> None:
        (self.folder / "bad.s").write_text(
            '.version 1\n.kernel "k"\nALU\n  x: MULADD R0.x, R1.x, R2.x, R3.x\n'
            "  y: MOV R0.y, R4.x\nEND_OF_PROGRAM\n")
        for words, message in (
            ("compile bad.s", "bad.s:4:3: error: the bank swizzles do not fit the read ports"),
            ("exec bad.s", "bad.s:4:3: error"),
            ("compile bad.s --emit il", "cannot be turned into IL"),
            ("compile bad.s -D A", "takes no -D"),
            ("compile bad.s --skip-pass simplify", "no passes"),
            ("compile absent.s", "cannot read absent.s"),
        ):
            with self.subTest(words):
                self.assertIn(message, self.taiga(words, status=1))


if __name__ == "__main__":
    unittest.main()
