"""taiga exec, and the IL examples that use it."""

import os
import re
import shlex
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
from testing.command import CLANG

TAIGA = Path(os.environ["TAIGA_BUILD_DIR"]) / "bin/taiga"
EXAMPLES = Path(__file__).resolve().parents[2] / "examples/il"
COPY = "il_cs_2_0 mov g[vaTid.x], g[vaTid.x] end"
SAXPY = """kernel void saxpy(float a, global const float* x, global float* y, local int* spare) {
  y[get_global_id(0)] += a * x[get_global_id(0)];
}"""
PIXEL = """il_ps_2_0
dcl_input_interp(linear) v0.xy
dcl_output_generic o0
dcl_literal l0, 0.5, 128.0, 8.0, 3.0
dcl_resource_id(0)_type({})_fmtx(float)_fmty(float)_fmtz(float)_fmtw(float)
{}
end"""


def elf(machine, sections, segments=()):
    """A 32-bit file of (name, link, bytes) sections. A segment is a type and a section's number."""
    names = b"\0" + b"".join(name + b"\0" for name, _, _ in sections)
    sections = [(b"", 0, b""), *sections, (b"", 0, names)]
    body, table, places = b"", b"", []
    start = 52 + 32 * len(segments) + 40 * len(sections)
    for name, link, data in sections:
        place = (start + len(body) if data else 0, len(data))
        table += struct.pack("<10I", names.find(name + b"\0"), 1, 0, 0, *place, link, 0, 0, 0)
        body += data
        places.append(place)
    headers = b"".join(
        struct.pack("<8I", kind, places[n][0], 0, 0, places[n][1], 0, 0, 0) for kind, n in segments
    )
    header = struct.pack(
        "<16s2H5I6H", b"\x7fELF\1\1\1", 2, machine, 1, 0, 52, 52 + len(headers), 0,
        52, 32, len(segments), 40, len(sections), len(sections) - 1,
    )
    return header + headers + table + body


def amd_binary(machine):
    """The container of AMD's compiler, round a kernel that stores each local id at that index."""
    store = struct.pack("<2I", 11 | 2 << 4 | 1 << 13, 1 << 12 | 1 << 21 | 87 << 22 | 1 << 31)
    registers = struct.pack("<3I8s2I", 8, 8, 1, b"ATI CAL", 0xA235, 0x207)
    image = elf(125, [(b".note", 0, registers), (b".text", 0, store)], [(4, 1), (1, 2)])
    metadata = b";ARGSTART:__OpenCL_k_kernel\n;ARGEND:__OpenCL_k_kernel\n"
    names = b"\0__OpenCL_k_kernel\0__OpenCL_k_metadata\0"
    symbols = struct.pack("<3I2H3I2H", 1, 0, len(image), 0, 1, 19, 0, len(metadata), 0, 2)
    sections = [(b".text", 0, image), (b".rodata", 0, metadata), (b".strtab", 0, names)]
    return elf(machine, [*sections, (b".symtab", 3, symbols)])


class Exec(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def taiga(self, line, status=0):
        process = subprocess.run(
            [TAIGA, *shlex.split(line)], cwd=self.folder, text=True, capture_output=True
        )
        self.assertEqual(process.returncode, status, process.stdout + process.stderr)
        return process.stdout + process.stderr

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def result(self, line, name):
        """The array that the command leaves under the name, and what it printed."""
        printed = self.taiga(f"{line} --save {name}=result.npy")
        return np.load(self.folder / "result.npy"), printed

    def example(self, name):
        """The commands in the example's comments."""
        text = (EXAMPLES / name).read_text()
        self.write(name, text)
        return re.findall(r"^;   taiga (.*)$", text, re.MULTILINE)

    def test_opencl_arguments_by_name_or_place(self):
        self.write("k.cl", SAXPY)
        np.arange(6, dtype="f4").tofile(self.folder / "x.bin")
        line = "exec k.cl --global 6 a=2 1=float@x.bin y=float[6]:1,-1 spare=int[4]"
        self.assertEqual(self.taiga(line), "y[0] = 1 1 5 5 9 9\n")
        self.taiga(f"{line} --expect y=1,1,5,5,9,9.001 --tolerance 1e-3")
        refusal = self.taiga(f"{line} --expect y=1,1,5,5,9,9.001", 1)
        self.assertIn("value 5 is 9, not 9.001", refusal)
        self.taiga("compile k.cl --emit binary -o k.bin")
        self.assertEqual(self.taiga(line.replace("k.cl", "k.bin")), "y[0] = 1 1 5 5 9 9\n")

    def test_images_and_printf(self):
        self.write("k.cl", """kernel void k(read_only image2d_t a, write_only image2d_t b) {
          int2 at = (int2)(get_global_id(0), get_global_id(1));
          write_imagei(b, at.yx, read_imagei(a, CLK_FILTER_NEAREST, at));
          if (at.x == 2 && at.y == 1) printf("last\\n");
        }""")
        b, printed = self.result("exec k.cl --global 3,2 a=short4[2,3]:iota b=int4[3,2]", "b")
        np.testing.assert_array_equal(b, np.arange(24).reshape(2, 3, 4).transpose(1, 0, 2))
        self.assertEqual(printed, "last\n")

    def test_an_object_of_llvm(self):
        self.write("k.cl", """kernel void k(char c, global int* out, long n, local int* t) {
          int i = __builtin_r600_read_tidig_x();
          t[i] = i * c;
          out[i] = ((volatile local int*)t)[i] + (int)(n >> 32);
        }""")
        options = "-target r600-- -mcpu=cypress -O2 -c k.cl".split()
        subprocess.run([CLANG, *options], cwd=self.folder, check=True)
        line = "exec k.o --local 4 c=char:-2 out=int[4] n=long:0x500000000 t=local:int[4]"
        self.assertEqual(self.taiga(line), "out[0] = 5 3 1 -1\n")
        self.assertIn("is for Cypress, not Cedar", self.taiga(f"{line} --chip cedar", 1))

    def test_the_container_of_amds_compiler(self):
        cypress, cayman = amd_binary(1009), amd_binary(1016)
        (self.folder / "k.bin").write_bytes(cypress)
        listing = self.taiga("disasm k.bin")
        self.assertRegex(listing, r"(?s)of k .*STORE_RAW: RAT\(11\).*GPRS += 7.*STACK_SIZE = 2")
        self.taiga("exec k.bin --global 4")
        for damaged, message in (cayman, "is for Cayman"), (cypress[:400], "has no machine code"):
            (self.folder / "k.bin").write_bytes(damaged)
            self.assertIn(message, self.taiga("disasm k.bin", 1))

    def test_npy_files_as_numpy_saves_them(self):
        self.write("k.il", COPY)
        clean = np.arange(24, dtype="i4").reshape(2, 3, 4)
        for saved in clean, np.asfortranarray(clean), clean.astype(">i4"):
            np.save(self.folder / "in.npy", saved)
            np.testing.assert_array_equal(self.result("exec k.il g=in.npy", "g")[0], clean)

    def test_mistakes_are_named(self):
        self.write("k.il", COPY)
        self.write("k.cl", SAXPY)
        self.write("text.npy", "1, 2, 3, 4, 5, 6, 7")
        np.save(self.folder / "complex.npy", np.ones(4, "c8"))
        for words, message in (
            ("k.il g=flaot[4]", "g: 'flaot[4]' is neither a .npy file nor a type"),
            ("k.il g=int:1.5", "'1.5' is not a value of type int"),
            ("k.il g=uchar:256", "'256' is not a value of type uchar"),
            ("k.il g=1,2", "the values need a type"),
            ("k.il g=int[5]:1,2", "2 values cannot be repeated to make 5"),
            ("k.il g=int[99999,99999]", "limited to 1024 MiB"),
            ("k.il g=text.npy", "not in NumPy's .npy format"),
            ("k.il g=complex.npy", "'<c8' is not an integer"),
            ("k.il g=int[4] uav0=int[4]", "'uav0' is bound twice, or is not among"),
            ("k.il g=int[4] --global 100", "100 threads do not make whole groups of 64"),
            ("k.cl --global 4 a=1", "argument 'x' (float*) needs data"),
            ("k.cl --global 4 a=1,2 x=1 y=1 spare=1", "CL_INVALID_ARG_SIZE"),
        ):
            self.assertIn(message, self.taiga(f"exec {words}", 1))

    def test_thread_ids_are_integers(self):
        as_floats, as_integers = self.example("thread_id.il")
        ids = np.arange(128)
        g, printed = self.result(as_floats, "g")
        np.testing.assert_array_equal(g[:, 1:3].T, [ids, ids % 64])
        self.assertIn("127 floats of g hold integer bits", printed)
        g, printed = self.result(as_integers, "g")
        np.testing.assert_array_equal(g[:, 0], ids)
        self.assertEqual(printed, "")

    def test_groups_collide_on_the_id_in_the_group(self):
        self.write("k.il", "il_cs_2_0 dcl_num_thread_per_blk 64 mov g[vTid0.x], vaTid0.x end")
        g, _ = self.result("exec k.il --global 128 --threads 1 g=int4[128]", "g")
        np.testing.assert_array_equal(g[:, 0], [*range(64, 128), *[0] * 64])

    def test_a_fence_keeps_a_read_in_its_loop(self):
        self.write("k.il", """il_cs_2_0 whileloop fence_memory mov r2, g[vTid.x]
                              break_logicalz r2.w endloop end""")
        self.assertRegex(self.taiga("compile k.il"), r"(?s)LOOP_.*SCATTER.*LOOP")

    def test_normalised_coordinates_clamp(self):
        whole, part = self.example("sampling.il")
        o0, printed = self.result(whole, "o0")
        np.testing.assert_array_equal(o0.T, [[0] + [7] * 7, range(8)])
        self.assertIn("7 of the 8 elements of o0 come from samples clamped at an edge", printed)
        o0, printed = self.result(part, "o0")
        np.testing.assert_array_equal(o0[:, 1], [0, 1, 2, 3, 0, 0, 0, 0])
        self.assertIn("the domain is 4 x 1 from (0, 0) and o0 is 8 x 1", printed)

    def test_one_selector_sets_both_axes(self):
        self.write("k.il", PIXEL.format("2d,unnorm", "sample_resource(0)_sampler(0) o0, l0.z"))
        o0, printed = self.result("exec k.il i0=float[16,16]:iota o0=float[3,2]", "o0")
        np.testing.assert_array_equal(o0, np.full((3, 2), 8 * 16 + 8))
        self.assertEqual(printed, "")

    def test_a_domain_has_an_origin_and_pixels_can_be_discarded(self):
        body = """mov o0, v0.xyxy ftoi r0, v0 ixor r1, r0.x, r0.y
                  discard_logicalz r1.x lt r2, v0.y, l0.w discard_logicalnz r2.x"""
        self.write("k.il", PIXEL.format("2d", body))
        y, x = np.mgrid[:20, :20]
        written = (x >= 3) & (x < 14) & (y >= 3) & (y < 19) & (x != y)
        expected = np.where(written[..., None], np.dstack([x, y]) + 0.5, -1)
        for extra in "", "--tiled o0", "--chip cedar":
            o0, _ = self.result(f"exec k.il o0=float2[20,20]:-1 --domain 11,18,3,1 {extra}", "o0")
            np.testing.assert_array_equal(o0, expected)

    def test_kill_drops_pixels_with_any_negative_lane(self):
        self.write("k.il", PIXEL.format("2d", "mov o0, l0.w sub r0, l0.w, v0.yyyx kill r0"))
        o0, _ = self.result("exec k.il o0=float[5,5]", "o0")
        np.testing.assert_array_equal(o0.squeeze(), np.pad(np.full((3, 3), 3), (0, 2)))

    def test_fetches_share_a_clause_and_only_exports_burst(self):
        listing, run = map(self.taiga, self.example("bursts.il"))
        self.assertRegex(listing, r"TEX: ADDR\(\d+\) CNT\(4\)")
        self.assertEqual(listing.count("MEGA(16)"), 4)
        self.assertEqual(re.findall(r"BRSTCNT\((\d+)\)", listing), ["3"])
        self.assertIn("all 1024 values are as expected", run)

    def test_each_group_has_its_own_lds(self):
        run, statistics = self.example("group_lds.il")
        expected = np.arange(512).reshape(2, 64, 4)[:, ::-1].reshape(128, 4)
        np.testing.assert_array_equal(self.result(run, "g")[0], expected)
        self.assertRegex(self.taiga(statistics), r"\b4096\b")

    def test_only_the_global_buffer_shows_tiling(self):
        linear, tiled_input, tiled_output = (
            self.result(line, "g")[0] for line in self.example("tiling.il")
        )
        np.testing.assert_array_equal(linear, np.arange(256).reshape(8, 8, 4))
        np.testing.assert_array_equal(tiled_input, linear)
        np.testing.assert_array_equal(tiled_output[:2, :4, 0] / 4, [[0, 1, 4, 5], [2, 3, 6, 7]])


if __name__ == "__main__":
    unittest.main()
