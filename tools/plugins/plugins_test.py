"""Plug-ins, built outside the checkout against an installed prefix."""

import re
import shutil
import subprocess
import unittest

from testing.command import BUILD, CLANG, CommandTest

KERNEL = """kernel void k(global float* out, global const float* in) {
  out[get_global_id(0)] = native_sqrt(in[get_global_id(0)]);
}"""
LAUNCH = "exec k.cl --global 256 --local 128 out=float[256] in=float[256]:4"
PLUGIN = """#include <stdio.h>
#include <taiga/plugin.h>
static void first(void* state, const taiga_wavefront* wavefront) {
  printf("group %d, id %u\\n", (int)wavefront->group, wavefront->gpr(wavefront, 0, 0, 5));
}
static void step(void* state, const taiga_wavefront* wavefront, const taiga_instruction* next) {
  if (next->address == 0) first(state, wavefront);
}
static int only_one(void* state, uint64_t group) { return group == 0; }
const taiga_plugin taiga_plugin_entry = {VERSION, .instruction = step, .begin_group = only_one};
"""


class Plugins(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("k.cl", KERNEL)
        self.run_in_folder(f"cmake --install {BUILD} --prefix prefix --component Development")

    def build_with_pkg_config(self, version):
        self.write("own.c", PLUGIN)
        self.environment["PKG_CONFIG_PATH"] = str(self.folder / "prefix/share/pkgconfig")
        flags = subprocess.check_output(
            ["pkgconf", "--cflags", "taiga"], env=self.environment, text=True
        )
        self.run_in_folder(f"{CLANG} -shared -fPIC -DVERSION={version} {flags} own.c -o own.so")

    def test_the_examples_run_together_and_beside_the_checker(self):
        shutil.copytree(self.folder / "prefix/share/taiga/examples/plugins", self.folder / "mine")
        self.run_in_folder(
            f"cmake -S mine -B built -G Ninja -D CMAKE_C_COMPILER={CLANG} "
            f"-D CMAKE_PREFIX_PATH={self.folder}/prefix"
        )
        self.run_in_folder("cmake --build built")
        plugins = "--plugin built/instruction_mix.so --plugin built/cache.so:4,32"
        output = self.taiga(f"{LAUNCH} {plugins}")
        # 256 consecutive floats fill 32 lines of 32 bytes.
        self.assertIn("k: 224 hits, 32 misses\n", output)
        self.assertRegex(output, r" 256 SQRT_IEEE\n")
        self.assertIn("out[0] = 2 2 2", output)
        self.assertEqual(self.taiga(f"{LAUNCH} {plugins} --check"), output)
        self.assertIn(
            "did not start: its arguments are", self.taiga(f"{LAUNCH} --plugin built/cache.so:x", 1)
        )

    def test_registers_and_leaving_a_launch(self):
        self.build_with_pkg_config("TAIGA_PLUGIN_VERSION")
        output = self.taiga(f"{LAUNCH} --plugin own.so")
        self.assertEqual(re.findall("group.*", output), ["group 0, id 5", "group 0, id 69"])
        self.assertIn("out[248] = 2 2", output)

    def test_what_is_no_plugin_of_ours_is_refused(self):
        self.build_with_pkg_config(99)
        self.assertIn(
            "of version 99, and this Taiga loads up to version 1",
            self.taiga("run --plugin own.so -- true", 2),
        )
        self.assertIn(
            "does not define taiga_plugin_entry",
            self.taiga(f"run --plugin {BUILD}/lib/libaticalcl.so -- true", 2),
        )
        self.assertIn("No such file", self.taiga("run --plugin absent.so -- true", 2))


if __name__ == "__main__":
    unittest.main()
