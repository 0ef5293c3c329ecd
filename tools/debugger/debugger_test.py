"""The debugger, driven by scripts. Each expected value is worked out from the kernel's source."""

import re
import sys
import unittest

from testing import IL, R600_C
from testing.command import CLANG, HOSTS, CommandTest

CALLS = """int twice(int v) {
  int doubled = v + v;
  return doubled;
}
int clamp_twice(int v, int most) {
  int t = twice(v);
  if (t > most)
    t = most;
  return t;
}
kernel void k(global int* out, int n) {
  int id = get_global_id(0);
  int sum = 0;
  for (int i = 0; i < n; ++i) {
    sum += clamp_twice(id + i, 20);
  }
  if (id % 2)
    sum = -sum;
  else
    sum += 1000;
  out[id] = sum;
}
"""
CALLS_LAUNCH = "--global 256 --local 128 out=int[256] n=3"

TYPES = """typedef struct { char tag; float4 where; short marks[3]; } Particle;
enum Colour { RED, GREEN = 5 };
union Bits { float real; uint whole; };
constant int primes[4] = {2, 3, 5, 7};
kernel void k(global Particle* all, constant float* weights, local int* spare, double scale) {
  local float shared[4];
  int id = get_global_id(0);
  Particle p = {'a', (float4)(id, 2, 3, 4.5f), {7, 8, 9}};
  Particle* own = &p;
  int grid[2][3] = {{1, 2, 3}, {4, 5, id}};
  double third = scale / 3;
  long big = -5000000000L * id;
  uchar4 bytes = (uchar4)(1, 2, 3, 200);
  float3 three = p.where.xyz * weights[1];
  enum Colour colour = GREEN;
  union Bits bits = {1.0f};
  bool odd = id & 1;
  shared[id] = id + 0.5f;
  spare[id] = primes[id];
  all[id] = *own;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  all[id].tag = grid[1][id % 3] + shared[3 - id];
}
"""
TYPES_LAUNCH = "--global 4 all=uchar[192] weights=float:1,2 spare=int[4] scale=1"

REDUCE = """kernel void k(global int* data, global int* sums) {
  local int part[128];
  int me = get_local_id(0);
  part[me] = data[get_global_id(0)];
  for (int step = 64; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me < step)
      part[me] += part[me + step];
  }
  if (me == 0)
    sums[get_group_id(0)] = part[0];
}
"""
REDUCE_LAUNCH = "--global 512 --local 128 data=int[512]:iota sums=int[4]"

SCATTER = """kernel void k(global int* out) {
  int id = get_global_id(0);
  out[id] = id;
  if (id == 777)
    out[3] = -1;
}
"""


class DebuggerTest(CommandTest):
    def debug(self, source, launch, commands, options="", name="k.cl"):
        self.write(name, source)
        self.write("commands", commands.replace("; ", "\n"))
        return self.taiga(f"exec {name} --debug-commands commands {options} {launch}")

    def values(self, *arguments, **options):
        return re.findall(r"^\$\d+ = (.*)", self.debug(*arguments, **options), re.MULTILINE)

    def lines(self, *arguments, **options):
        """The line of each stop but the first."""
        shown = re.findall(r"^(\d+)\t", self.debug(*arguments, **options), re.MULTILINE)
        return [int(line) for line in shown[1:]]


class Running(DebuggerTest):
    def test_a_breakpoint_answers_as_gdb_does_and_the_kernel_finishes(self):
        output = self.debug(CALLS, CALLS_LAUNCH, "b 21 if id == 5; run; p sum; bt")
        self.assertIn("Breakpoint 1 at k.cl:21.\n", output)
        self.assertRegex(output, r"Breakpoint 1, k \(out=0x\w+, n=3\) at k.cl:21\n21\t  out\[id\]")
        self.assertIn(
            "[Switching to work-item (5,0,0), group (0,0,0), wavefront 0, lane 5]", output
        )
        self.assertIn("$1 = -36\n", output)
        self.assertIn("out[0] = 1006 -12 1018 -24 1030 -36 1042 -48\n", output)

    def test_next_follows_one_work_item_through_a_loop_and_a_divergent_branch(self):
        steps = "; ".join(["next"] * 12)
        loop = [13, 14, 15, 14, 15, 14, 15, 14, 17]
        self.assertEqual(self.lines(CALLS, CALLS_LAUNCH, steps), [*loop, 20, 21, 22])
        self.assertEqual(
            self.lines(CALLS, CALLS_LAUNCH, "lane 1; " + steps), [12, *loop, 18, 21, 22]
        )

    def test_step_enters_inlined_calls_and_finish_leaves_them(self):
        output = self.debug(
            CALLS,
            CALLS_LAUNCH,
            "b 15 if id == 11; c; s; s; bt; up; p most; "
            "down; finish; next; next; info locals; finish",
        )
        self.assertRegex(
            output,
            r"#0  twice \(v=11\) at k.cl:2\n"
            r"#1  clamp_twice \(v=11, most=20\) at k.cl:6\n#2  k \(.*\) at k.cl:15\n",
        )
        self.assertEqual(re.findall(r"\$\d = (.*)", output), ["20", "22", "20"])
        self.assertIn("8\t    t = most;\nt = 22\n", output)

    def test_until_leaves_a_loop_and_advance_goes_to_a_line(self):
        self.assertEqual(
            self.lines(CALLS, CALLS_LAUNCH, "n 3; n; until; advance 21"), [15, 14, 17, 21]
        )

    def test_breakpoints_by_function_count_hits_and_can_be_changed(self):
        output = self.debug(
            CALLS,
            CALLS_LAUNCH,
            "break twice; ignore 1 2; c; p v; disable 1; "
            "tbreak 18; c; p id; info breakpoints; enable; condition 1 v == 200; "
            "c; p get_global_id(0); delete; c",
        )
        self.assertEqual(re.findall(r"\$\d = (.*)", output), ["2", "1", "200"])
        self.assertRegex(output, r"1 +breakpoint +keep n +in twice at k.cl:2\n\t.*hit 3 times\n")

    def test_run_hits_a_breakpoint_on_the_first_line_and_starts_again(self):
        commands = "b 12; r; p get_global_id(0); c; p get_global_id(0); p out[0]; r; p out[0]"
        self.assertEqual(self.values(CALLS, CALLS_LAUNCH, commands), ["0", "64", "1006", "0"])

    def test_a_work_item_can_be_chosen_in_any_group(self):
        commands = "b 21 if id == 70; c; wi 200; p sum; wi 3; p sum; p out[200]; group 1; p id"
        self.assertEqual(self.values(CALLS, CALLS_LAUNCH, commands), ["1060", "-24", "0", "131"])

    def test_mistakes_get_messages_and_the_script_goes_on(self):
        output = self.debug(
            CALLS,
            CALLS_LAUNCH,
            "frobnicate; p nothing; p 1 +; p n / 0; wi 256; "
            "b 15 if nothing; p *(global int*)-4; p n = 2; d 7; dis 1; p n",
        )
        for message in (
            'Undefined command: "frobnicate"',
            'No symbol "nothing"',
            "A syntax error",
            "Division by zero",
            "No work-item (256)",
            "Cannot access memory",
            "cannot assign",
            "No breakpoint number 7",
            "$1 = 3",
        ):
            self.assertIn(message, output)

    def test_a_script_may_come_from_windows(self):
        self.write("k.cl", CALLS)
        (self.folder / "commands").write_bytes(b"\xef\xbb\xbfb 21\r\n\r\n# go\r\nc\r\np sum\r\n")
        self.assertIn(
            "$1 = 1006\n", self.taiga(f"exec k.cl --debug-commands commands {CALLS_LAUNCH}")
        )


class Printing(DebuggerTest):
    def test_values_of_every_type_and_address_space(self):
        expected = {
            "p": "{tag = 97 'a', where = {2, 2, 3, 4.5}, marks = {7, 8, 9}}",
            "own->where.wx": "{4.5, 2}", "p.marks[id]": "9", "p.where.hi.s1": "4.5",
            "grid": "{{1, 2, 3}, {4, 5, 2}}", "grid[1][2] * 1.5f": "3",
            "third": "0.33333333333333331", "big": "-10000000000", "bytes": "{1, 2, 3, 200}",
            "three": "{4, 4, 6}", "colour": "GREEN", "colour == RED": "0", "odd": "false",
            "bits": "{real = 1, whole = 1065353216}", "/x as_uint(bits.real)": "0x3f800000",
            "shared": "{0.5, 1.5, 2.5, 3.5}", "*spare@4": "{2, 3, 5, 7}", "primes[3]": "7",
            "*(weights + 1)": "2", "all[3].where.x": "3", "&all[1] - all": "1",
            "sizeof(Particle)": "48", "((global uchar*)all)[48]": "97 'a'",
            "&shared[1] - shared": "1", "bytes.w + bytes.w": "400",
            "bytes + bytes": "{2, 4, 6, 144}",
            "three > 5": "{0, 0, -1}", "(int2)(id, 4) << 33": "{4, 8}", "-7 / 2": "-3",
            "-1 < 1u": "0", "id ? 1 : 1 / 0": "1", "$1.marks[0]": "7", "/t 10": "1010",
            "get_local_size(0)": "4", "(short)70000": "4464", "1e3": "1000", "0x10 + 010": "24",
        }
        commands = "b 22 if id == 2; c; " + "; ".join(f"print {each}" for each in expected)
        self.assertEqual(dict(zip(expected, self.values(TYPES, TYPES_LAUNCH, commands))), expected)

    def test_memory_types_and_displays(self):
        output = self.debug(
            TYPES,
            TYPES_LAUNCH,
            "display id; b 22; c; x/4dw spare; x/2f weights; "
            "whatis all; whatis grid; ptype p; p spare",
        )
        self.assertRegex(output, r"0x\w+:\t2\t3\t5\t7\n0x\w+:\t1\t2\n")
        self.assertIn("1: id = <not yet assigned>\n", output)
        self.assertIn("1: id = 0\n", output)
        self.assertIn("type = global Particle *\ntype = int [2][3]\n", output)
        self.assertIn("    float4 where;\n    short marks[3];\n}", output)
        self.assertIn("$1 = (local int *) 0x", output)

    def test_optimised_code_never_gives_a_wrong_value(self):
        commands = "b 21; c; p n; p sum; p out[0]"
        self.assertEqual(
            self.values(CALLS, CALLS_LAUNCH, commands, "--debug-optimized"),
            ["3", "<optimised out>", "0"],
        )

    def test_optimised_code_is_what_the_card_would_run(self):
        self.write("k.cl", CALLS)
        usual = self.taiga("compile k.cl")
        self.environment["TAIGA_DEBUG_OPTIMIZED"] = "1"
        self.assertEqual(self.taiga("compile k.cl"), usual)


class Wavefronts(DebuggerTest):
    def test_lanes_and_the_mask_stack(self):
        output = self.debug(REDUCE, REDUCE_LAUNCH, "b 8 if step == 2; c; lanes me < 2; info mask")
        self.assertIn("[0-1] = 1\n[2-63] = 0  (masked off)\n", output)
        self.assertRegex(
            output, r"active +0x0+3 +lanes 0-1\n#0 +branch +0xf{16} +lanes 0-63\n#1 +loop"
        )

    def test_who_waits_at_a_barrier(self):
        output = self.debug(REDUCE, REDUCE_LAUNCH, "b 4 if me == 64; c; info barrier; i wavefronts")
        self.assertIn(
            "Wavefront 0 waits at k.cl:6, with lanes 0-63.\nYet to arrive: wavefront 1.", output
        )
        self.assertRegex(output, r"  0 +0-63 +at a barrier .*\n\* 1 +64-127 +running")

    def test_next_passes_a_barrier(self):
        self.assertEqual(
            self.values(REDUCE, REDUCE_LAUNCH, "b 6; c; n; n; p part[64]; p $wavefront"),
            ["64", "0"],
        )

    def test_narrow_wavefronts(self):
        commands = "b 8 if me == 40; c; p $wavefront; p $lane"
        self.assertEqual(self.values(REDUCE, REDUCE_LAUNCH, commands, "--chip cedar"), ["1", "8"])


class Backwards(DebuggerTest):
    def test_steps_back_give_the_earlier_values(self):
        commands = (
            "b 21 if id == 131; c; p sum; rn; p sum; rn; rn; rn; p sum; p i; rn; rs; p t; "
            "reverse-finish; p i; delete; c"
        )
        output = self.debug(CALLS, CALLS_LAUNCH, commands)
        self.assertEqual(re.findall(r"\$\d = (.*)", output), ["-60", "60", "40", "2", "20", "1"])
        self.assertIn("out[248] = 1060 -60 1060 -60", output)

    def test_who_wrote_this_value(self):
        launch = "--global 65536 --local 64 out=int[65536] --print out"
        output = self.debug(
            SCATTER,
            launch,
            "catch end; c; watch out[3]; rc; p id; p out[3]; " "rc; p id; rc; delete; c",
        )
        self.assertRegex(output, r"Old value = -1\nNew value = 3\nk \(.*\) at k.cl:5\n")
        self.assertEqual(re.findall(r"\$\d = (.*)", output), ["777", "3", "3"])
        self.assertIn("No more reverse-execution history.", output)
        self.assertIn("out[0] = 0 1 2 -1 4", output)
        self.assertIn("65534 65535\n", output)

    def test_watchpoints_on_local_memory_and_variables(self):
        output = self.debug(
            REDUCE, REDUCE_LAUNCH, "b 6; c; d; watch part[1]; c; c; rc; d; " "watch step; c"
        )
        changes = re.findall(r"Old value = (.*)\nNew value = (.*)", output)
        self.assertEqual(changes, [("1", "66"), ("66", "196"), ("196", "66"), ("32", "16")])

    def test_atomics_are_not_repeated_by_a_replay(self):
        source = "kernel void k(global int* n) {\n  atomic_inc(n);\n  atomic_inc(n);\n}\n"
        output = self.debug(
            source,
            "--global 640 --local 64 n=int[1]",
            "b 3; c 1; c 4; p *n; rc; rc; p *n; c; p *n; d; c",
        )
        self.assertEqual(re.findall(r"\$\d = (.*)", output), ["576", "320", "448"])
        self.assertIn("n[0] = 1280\n", output)

    def test_large_private_arrays_run_in_batches(self):
        source = (
            "kernel void k(global int* out) {\n  int a[16384], id = get_global_id(0);\n"
            "  a[id] = id;\n  out[id] = a[id];\n}\n"
        )
        commands = "b 4 if id % 640 == 1; c; c; p a[id]; rc; p a[id]; c; p a[id]"
        self.assertEqual(
            self.values(source, "--global 1024 --local 64 out=int[1024]", commands),
            ["641", "1", "641"],
        )

    def test_history_is_bounded(self):
        launch = "--global 1048576 --local 256 out=int[1048576]"
        commands = "catch end; c; rc; p get_global_id(0) > 700000"
        self.assertEqual(self.values(SCATTER, launch, commands, "--debug-history-mib 1"), ["1"])
        output = self.debug(SCATTER, launch, "n; rn", "--debug-history-mib 0")
        self.assertIn("No more reverse-execution history.", output)


class OtherCode(DebuggerTest):
    def test_il_stops_at_its_own_lines_with_its_registers(self):
        launch = "--global 128 uav11=uint[128] cb1=uint[4]:2"
        commands = "b 14 if r0.x == 26; c; p get_global_id(0); p cb1[0].x; n; p r2.x; n; p uav11[2]"
        self.assertEqual(self.values(IL, launch, commands, name="k.il"), ["2", "2", "8", "26"])

    def test_a_cal_application(self):
        self.write("k.il", IL)
        self.write("commands", "break 10\ncontinue\nlane 3\nnext\nprint r0.x\n")
        output = self.taiga(f"run --debug-commands commands -- {sys.executable} {HOSTS} cal 64 1")
        self.assertIn("10\t  imad r0.x, r0.x, r0.x, l0.y\n", output)
        self.assertIn("$1 = 10\n", output)

    def test_machine_code_has_addresses_and_registers(self):
        self.write("r600.cl", R600_C)
        self.run_in_folder(f"{CLANG} -target r600 -mcpu=cypress -O1 -nogpulib -c r600.cl -o k.o")
        self.write("commands", "lane 5\np $r0.x\ndisassemble\nstepi\nb *1\nc\np $pc\nrsi\ni r r0\n")
        output = self.taiga(
            "exec k.o --debug-commands commands --global 64 o=uint[64] trips=uint:1"
        )
        self.assertEqual(re.findall(r"\$\d = (.*)", output), ["5", "1"])
        self.assertRegex(output, r"Dump of assembler code for function k:\n=> 0x0000:\tALU")
        self.assertRegex(output, r"r0 +\{0x")

    def test_a_finding_stops_on_its_line_and_one_can_go_back_from_it(self):
        source = SCATTER.replace("out[3] = -1", "out[id * 2] = -1")
        output = self.debug(
            source, "--global 1024 out=int[1024]", "c; p id; rn; p out[777]", "--check"
        )
        self.assertRegex(output, r"checker: out-of-bounds.\nk \(.*\) at k.cl:5\n")
        self.assertEqual(re.findall(r"\$\d = (.*)", output), ["777", "777"])
        self.assertIn("1 error and 0 warnings (1 occurrence", output)

    def test_the_timing_model_sees_the_plain_code_once(self):
        self.write("k.cl", CALLS)
        alone = re.search("took .* ms", self.taiga(f"exec k.cl --timing {CALLS_LAUNCH}"))[0]
        self.assertIn(alone, self.debug(CALLS, CALLS_LAUNCH, "b 21; c; c; rc; d", "--timing"))


if __name__ == "__main__":
    unittest.main()
