"""--capture, and taiga exec on what it saved."""

import json
import re
import resource
import shutil
import signal
import sys
import unittest

from testing import IL
from testing.command import HOSTS, SOURCE, CommandTest

APPLICATION = """
import numpy as np, pyopencl as cl
context = cl.create_some_context(False)
queue = cl.CommandQueue(context)
program = cl.Program(context, '''
#include "factor.h"
kernel void scale(global float* x, global const float* same, global int* none, float2 by,
                  local float* spare) {
  size_t i = get_global_id(0);
  spare[get_local_id(0)] = same[i - 8] * by.y * FACTOR + SHIFT;
  x[i] = none ? 0 : spare[get_local_id(0)];
}
kernel void blur(read_only image2d_t in, write_only image2d_t out, sampler_t sampler) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imagef(out, at, read_imagef(in, sampler, convert_float2(at)));
}''').build("-I headers -D SHIFT=1")
flags = cl.mem_flags
whole = cl.Buffer(context, flags.COPY_HOST_PTR, hostbuf=np.arange(2048, dtype=np.float32))
part = whole.get_sub_region(4096, 4096)
for _ in range(2):
    program.scale(queue, (64,), (32,), part, whole, None, np.float32([0, 3]), cl.LocalMemory(128),
                  global_offset=(8,))
form = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNORM_INT8)
pixels = np.arange(256, dtype=np.uint8)
source = cl.Image(context, flags.READ_ONLY | flags.COPY_HOST_PTR, form, (8, 8), (32,), pixels)
target = cl.Image(context, flags.WRITE_ONLY | flags.COPY_HOST_PTR, form, (8, 8), (32,), pixels)
sampler = cl.Sampler(context, False, cl.addressing_mode.CLAMP, cl.filter_mode.LINEAR)
program.blur(queue, (8, 8), None, source, target, sampler)
result = np.empty(2048, np.float32)
cl.enqueue_copy(queue, result, whole)
print("result", result[1024 + 9])
"""
SAME = "the output has the captured bytes\n"


class Replay(CommandTest):
    def setUp(self):
        super().setUp()
        (self.folder / "headers").mkdir()
        self.write("headers/factor.h", "#define FACTOR 2\n")
        self.write("app.py", APPLICATION)

    def capture(self, options="", **how):
        output = self.taiga(f"run --capture saved {options} -- {sys.executable} app.py", **how)
        self.assertIn("result 7.0\n", output)
        shutil.rmtree(self.folder / "headers")
        return output

    def captured(self):
        return sorted(path.name for path in (self.folder / "saved").iterdir())

    def test_every_launch_replays_anywhere_with_any_tool_or_chip(self):
        self.capture()
        self.assertEqual(self.captured(), ["1", "2", "3"])
        (self.folder / "saved").rename(self.folder / "moved on")
        self.write("commands", "next 2\nprint spare[0]\n")
        for number in "123":
            for options in "", "--chip cedar", "--check --error-exitcode 9", "--profile out":
                with self.subTest(number=number, options=options):
                    self.assertIn(SAME, self.taiga(f"exec 'moved on/{number}' {options}"))
        self.assertIn("$1 = 1\n", self.taiga("exec 'moved on/1' --debug-commands commands"))

    def test_filters(self):
        self.capture("--capture-kernels 's*' --capture-launches 2-")
        self.assertEqual(self.captured(), ["2"])
        self.assertIn(
            "numbers from 1", self.taiga("run --capture x --capture-launches 0 -- true", 2)
        )

    def test_an_edit_is_compiled_and_compared(self):
        self.capture()
        self.write("saved/1/source/factor.h", "#define FACTOR 2.001f\n")
        output = self.taiga("exec saved/1", 1)
        self.assertIn("63 of the 2048 values of x differ; value 1033 is 7.003", output)
        self.assertIn("within the tolerance", self.taiga("exec saved/1 --tolerance 0.001"))
        self.assertIn("value 1033 is 1, not 7", self.taiga("exec saved/2 by=0,0", 1))

    def test_options_from_outside_the_application_are_captured(self):
        self.write("k.cl", "kernel void k(global int* out) { *out = A + B; }")
        options = "--override-build-options=-DA=1 --build-options=-DB=2"
        self.taiga(f"exec k.cl --capture saved {options} --global 1 out=int[1]")
        self.assertIn("out[0] = 3\n" + SAME, self.taiga("exec saved/1 --check"))

    def test_the_chip_is_captured_too(self):
        self.capture("--chip juniper --set engine_mhz=123 --check")
        self.assertIn(SAME, self.taiga("exec saved/1 --profile out"))
        chip = json.loads((self.folder / "out/profile.json").read_text())["chip"]
        self.assertEqual(chip["engine_mhz"], 123)

    def test_damage_is_named(self):
        self.capture()
        nested = b"[" * 500_000 + b"]" * 500_000
        harms = {
            "0.before has 10 bytes": ("0.before", lambda data: data[:10]),
            "0.after is damaged": ("0.after", lambda data: data[::-1]),
            "program.bin has": ("program.bin", lambda data: data[:-1]),
            "launch.json is damaged": ("launch.json", lambda data: data[:200]),
            "key 'global' not found": ("launch.json", lambda data: data.replace(b"global", b"g")),
            "must be string, but is array": (
                "launch.json",
                lambda data: data.replace(b'"kernel": "', b'"kernel": ' + nested + b', "x": "'),
            ),
            "format version 9": ("launch.json", lambda data: data.replace(b'n": 1', b'n": 9')),
            "4294967360 is not a whole number from 0 to 4294967295": (
                "launch.json",
                lambda data: re.sub(rb'("global": \[\s*)64', rb"\g<1>4294967360", data),
            ),
            "outside the folder": ("launch.json", lambda data: data.replace(b'"source/', b'"../')),
        }
        for message, (name, harm) in harms.items():
            path = self.folder / "saved/1" / name
            whole = path.read_bytes()
            path.write_bytes(harm(whole))
            self.assertRegex(self.taiga("exec saved/1", 1), f"cannot be replayed: .*{message}")
            path.write_bytes(whole)
        self.assertIn("a capture is a numbered folder", self.taiga("exec saved", 1))

    def test_a_full_disk_leaves_the_results_intact(self):
        def limit_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000))

        self.environment["PYOPENCL_NO_CACHE"] = "1"
        self.taiga(f"run -- {sys.executable} app.py")
        output = self.capture(preexec_fn=limit_files)
        self.assertEqual(output.count("are not captured: cannot write"), 1)
        self.assertEqual(self.captured(), [])

    def test_another_folder_of_that_name_is_kept(self):
        (self.folder / "saved/1").mkdir(parents=True)
        self.write("saved/1/thesis.tex", "years of work")
        self.assertIn("not captured", self.capture())
        self.assertEqual((self.folder / "saved/1/thesis.tex").read_text(), "years of work")

    def test_cal_and_a_launch_that_failed(self):
        racing_store = "uav_raw_store_id(11) mem.x, l0.x, vAbsTid.x\n"  # Any group may win it.
        self.write("k.il", IL.replace(racing_store, ""))
        self.taiga(f"run --capture saved -- {sys.executable} {HOSTS} cal 128 2")
        for options in "", "--chip redwood":
            self.assertIn(SAME, self.taiga(f"exec saved/2 {options}"))
        self.taiga("exec saved/1 --capture again --instruction-budget 1", 1)
        self.assertIn("the captured launch failed: a wavefront", self.taiga("exec again/1"))

    def test_a_capture_of_version_1_still_replays(self):
        for options in "", "--chip juniper":
            self.assertIn(SAME, self.taiga(f"exec {SOURCE}/cli/stored/capture-1 {options}"))


if __name__ == "__main__":
    unittest.main()
