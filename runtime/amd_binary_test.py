"""What AMD's binaries keep outside their code."""

import os
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

from testing.amd_binary import as_amd_binary, first_kernel

TAIGA = Path(os.environ["TAIGA_BUILD_DIR"]) / "bin/taiga"
# Passes an element of cb2 through scratch, and stores it.
LISTING = """.version 1
.kernel "k"
.scratch_elements 3
.metadata ";ARGSTART:__OpenCL_k_kernel"
.metadata ";pointer:o:i32:1:1:0:uav:11:4"
.metadata ";ARGEND:__OpenCL_k_kernel"
ALU: KCACHE0(CB1:0-15) KCACHE1(CB2:0-15)
  x: LSHR_INT R0.x, KC0[0].x, 2
  t: MOV R1.x, KC1[1].y
MEM_SCRATCH_WRITE_ACK: VEC_PTR[2], R1 ELEM_SIZE(3) MARK
WAIT_ACK
TEX:
  RD_SCRATCH R2, VEC_PTR[2]
MEM_RAT_CACHELESS_STORE_RAW: RAT(11)[R0].x___, R2
END_OF_PROGRAM
"""


class AmdBinary(unittest.TestCase):
    def test_scratch_and_constant_tables_reach_the_launch_and_the_listing_assembles(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "k.s").write_text(LISTING)
        binary = subprocess.check_output([TAIGA, "compile", "k.s", "--emit", "binary"], cwd=folder)
        table = struct.pack("<6i", 10, 11, 12, 13, 14, 15)
        (folder / "k.amd").write_bytes(as_amd_binary(binary, "k", scratch=3, cb2=table))
        printed = subprocess.check_output([TAIGA, "exec", "k.amd", "--global", "1", "o=int[1]"],
                                          cwd=folder, text=True)
        self.assertEqual(printed, "o[0] = 15\n")

        listing = subprocess.check_output([TAIGA, "disasm", "k.amd", "--emit", "asm"], cwd=folder)
        (folder / "k.s").write_bytes(listing)
        again = subprocess.check_output([TAIGA, "compile", "k.s", "--emit", "binary"], cwd=folder)
        self.assertEqual(first_kernel(again)[0], first_kernel(binary)[0])


if __name__ == "__main__":
    unittest.main()
