"""Every setting, on every way to launch: it takes effect, or is refused with its reason."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

from testing import IL, OPENCL_C, R600_C
from testing.amd_binary import as_amd_binary
from testing.command import CLANG

TAIGA = Path(os.environ["TAIGA_BUILD_DIR"]) / "bin/taiga"
HOSTS = Path(__file__).resolve().parent / "testing/hosts.py"
HOST_PROGRAMS = {"opencl", "cal"}
FILES = {"source": "k.cl", "il": "k.il", "binary": "k.bin", "amd": "k.amd", "r600": "k.o"}
WAYS = HOST_PROGRAMS | set(FILES)
MACHINE_CODE = {"binary", "amd", "r600"}
NOT_OPENCL_C = WAYS - {"opencl", "source"}


def build_machine_code(folder):
    for command in (
        [TAIGA, *"compile k.cl --no-cache --emit binary -o k.bin".split()],
        [CLANG, *"-target r600 -mcpu=cypress -O1 -nogpulib -c r600.cl -o k.o".split()],
    ):
        subprocess.run(command, cwd=folder, check=True)
    (folder / "k.amd").write_bytes(as_amd_binary((folder / "k.bin").read_bytes(), "k"))


class Way:
    """One way to launch the test kernel, in a folder of its own."""

    def __init__(self, name, inputs, folder):
        self.name, self.folder = name, folder
        self.is_il = name in ("cal", "il")
        shutil.copytree(inputs, folder)
        self.environment = {
            **{key: value for key, value in os.environ.items() if not key.startswith("TAIGA_")},
            "XDG_CACHE_HOME": str(inputs.parent / "cache"),
        }

    def command(self, options, items=256, trips=3):
        words = shlex.split(options)
        if self.name in HOST_PROGRAMS:
            host = [sys.executable, HOSTS, self.name, str(items), str(trips)]
            return [TAIGA, "run", *words, "--", *host]
        data = ["o=uint[192]", f"trips=uint:{trips}"]
        if self.is_il:
            data = ["uav11=uint[192]", f"cb1=uint[4]:{trips}"]
        shape = ["--global", str(items), "--local", "64"]
        return [TAIGA, "exec", FILES[self.name], *words, *shape, *data]

    def run(self, options, commands="", **launch):
        process = subprocess.run(
            self.command(options, **launch), cwd=self.folder, env=self.environment, text=True,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, input=commands, timeout=120)
        self.status = process.returncode
        return process.stdout

    def while_running(self, options, workers):
        """The lines of /proc/PID/status, once an endless launch has that many workers."""
        command = self.command(f"--threads {workers + 1} {options}", items=65536, trips=4 * 10**9)
        process = subprocess.Popen(command, cwd=self.folder, env=self.environment,
                                   stderr=subprocess.DEVNULL)
        try:
            for _ in range(3000):
                threads = Path(f"/proc/{process.pid}/task").glob("*/comm")
                if sum(name.read_text() == "taiga-worker\n" for name in threads) == workers:
                    return Path(f"/proc/{process.pid}/status").read_text()
                time.sleep(0.01)
            return ""
        finally:
            process.kill()
            process.wait()

    def text(self, name):
        return (self.folder / name).read_text()

    def files(self, pattern):
        return sorted(path for path in self.folder.glob(pattern) if path.is_file())

    def profile(self, options, **launch):
        self.run("--profile out " + options, **launch)
        return json.loads(self.text("out/profile.json"))

    def findings(self, options):
        self.run("--check --check-json found.json " + options)
        found = json.loads(self.text("found.json"))["findings"]
        return {each["kind"]: each["count"] for each in found if each["level"] == "error"}

    def edit(self, opencl_c, il):
        """Adds a statement to the kernel."""
        for name, text in ("k.cl", OPENCL_C), ("r600.cl", R600_C):
            (self.folder / name).write_text(text.replace("  o[id]", opencl_c + "\n  o[id]"))
        (self.folder / "k.il").write_text(IL.replace("ishl", il + "\nishl"))


def chip(way):
    if way.name in MACHINE_CODE:
        return "the binary is for Cypress, not Juniper" in way.run("--chip juniper")
    return way.profile("--chip juniper")["chip"]["name"] == "Juniper"


def engine(way):
    way.run("--engine interpreter --jit-dump none")
    way.run("--engine jit --jit-dump some")
    return way.files("some/*.ll") and not way.files("none/*")


def host_vectors(way):
    if "avx2" not in Path("/proc/cpuinfo").read_text():
        return "does not have the avx2" in way.run("--host-vectors avx2")
    for vectors in "baseline", "avx2":
        way.run(f"--engine jit --host-vectors {vectors} --jit-dump {vectors}")
    return way.files("baseline/*.o")[0].read_bytes() != way.files("avx2/*.o")[0].read_bytes()


def cl_version(way):
    way.edit("#warning version\n#if __OPENCL_VERSION__ == 120\n#error twelve\n#endif", "")
    return "twelve" in way.run("--cl-version 1.2") and "twelve" not in way.run("")


def vendor(way):
    way.edit("#ifdef __AMD__\n#error their macro\n#endif", "")
    return "their macro" in way.run("--vendor amd") and "their macro" not in way.run("")


def caches(way, options):
    way.run(f"--cache-dir kept {options}")
    return bool(way.files("kept/**/*"))


def saves_temporaries(option):
    def effect(way):
        way.run(f"--{option}=-save-temps")
        return way.files("_temp_*.isa")

    return effect


def dump_kernels(way):
    way.run("--dump-kernels 2")
    return way.files("*_Cypress.isa")


def limits_a_long_build(option, message):
    def effect(way):
        way.edit("x = x * o[x] + 1;\n" * 300000, "imad r0, r0.yzwx, r0, l0\n" * 400000)
        return message in way.run(f"--{option} 1")

    return effect


def skip_pass(way):
    way.run("--dump-kernels 2")
    usual = way.files("*.isa")[0].read_text()
    way.run("--dump-kernels 2 --skip-pass coalesce")
    return way.files("*.isa")[0].read_text() != usual


def verify_passes(way):
    """It finds nothing, but a build without it does not stand in for one with it."""
    way.run("--cache-dir kept")
    way.run("--cache-dir kept --verify-passes")
    return len(way.files("kept/**/*")) == 2


def too_large(way):
    way.edit("//" + " " * 2**20, ";" + " " * 2**20)
    return "the limit is 1 MiB" in way.run("--max-source-mib 1")


def device_memory(way):
    small, large = (
        int(re.search(r"VmSize:\s*(\d+)", way.while_running(f"--device-memory {mib}", 1))[1])
        for mib in (512, 2048))
    return large - small > 2**20


def explain_errors(way):
    if way.name not in HOST_PROGRAMS:  # Here nothing can hide a failure, with or without it.
        return "exceeded the budget" in way.run("--explain-errors --instruction-budget 9", trips=99)
    return "failed" in way.run("--explain-errors") and "failed" not in way.run("")


def log_launches(way):
    way.run("--log-launches log")
    return " global=256,1,1 local=64,1,1\n" in way.text("log")


def timing(way):
    if way.name == "opencl":
        first, second = way.run("--timing"), way.run("--timing")
        return first == second and first != way.run("")
    return "on the card" in way.run("--timing") and "on the card" not in way.run("")


def timing_sample(way):
    whole, sampled = (way.profile(f"--timing-sample {count}", items=65536)["launches"][0]
                      for count in (0, 100))
    return sampled["sampled"] and not whole["sampled"]


def error_exitcode(way):
    way.run("--check --error-exitcode 9")
    return way.status == 9


def check_floats(way):
    way.edit("x = id * 1e38f;", "utof r0.x, vAbsTid.x exp_vec r0.x, r0.x")
    build_machine_code(way.folder)
    usual, more = (set(way.findings(options)) for options in ("", "--check-floats"))
    return more - usual == {"infinity"}


def check_launches(way):
    once, always = way.findings("--check-launches 1"), way.findings("")
    launches = 2 if way.name in HOST_PROGRAMS else 1
    return once["out-of-bounds"] * launches == always["out-of-bounds"]


def check_suppressions(way):
    (way.folder / "known").write_text("version 1\ndata-race\n")
    return set(way.findings("--check-suppressions known")) == {"out-of-bounds"}


def writes(option):
    def effect(way):
        way.run(f"--check --{option} written")
        return "out-of-bounds" in way.text("written")

    return effect


def debug(way):
    return "$1 = 256" in way.run("--debug", commands="print get_global_size(0)\n")


def debugs(way, options, commands):
    (way.folder / "commands").write_text(commands)
    return way.run(f"--debug-commands commands {options}")


def debug_optimized(way):
    usual, optimized = (debugs(way, each, "disassemble") for each in ("", "--debug-optimized"))
    return "MEM_EXPORT" in usual and "MEM_EXPORT" not in optimized


def debug_history(way):
    commands = "stepi\nstepi\nreverse-stepi"
    usual, none = (debugs(way, options, commands) for options in ("", "--debug-history-mib 0"))
    return "No more" in none and "No more" not in usual


def captures(way, options=""):
    way.run(f"--capture saved {options}")
    return way.files("saved/1/launch.json")


def plugin(way):
    example = Path(__file__).resolve().parents[1]
    subprocess.run([CLANG, "-shared", "-fPIC", "-I", example / "tools/plugins/include", "-o",
                    way.folder / "cache.so", example / "examples/plugins/cache.c"], check=True)
    return " misses" in way.run("--plugin cache.so")


def traced(way, options=""):
    way.run(f"--trace events {options}")
    return [json.loads(line) for line in way.text("events").splitlines()[1:]]


def groups_in_order(way, options):
    return tuple(each["group"] for each in traced(way, f"--trace-events group {options}"))


def traces_only(option, key, value):
    return lambda way: {each.get(key, value) for each in traced(way, option)} == {value}


# For each setting: how to see that it took effect, the ways on which it is refused instead, and
# a value to be refused with.
SETTINGS = {
    "chip": (chip,),
    "set": (lambda way: way.profile("--set engine_mhz=425")["chip"]["engine_mhz"] == 425,),
    "engine": (engine,),
    "threads": (lambda way: way.while_running("", os.cpu_count() + 1),),
    "host-vectors": (host_vectors,),
    "cl-version": (cl_version, NOT_OPENCL_C, "1.2"),
    "vendor": (vendor, NOT_OPENCL_C, "amd"),
    "devices": (lambda way: "3 devices" in way.run("--devices 3"), WAYS - {"opencl"}, "2"),
    "no-cache": (lambda way: not caches(way, "--no-cache"), MACHINE_CODE, ""),
    "cache-dir": (lambda way: caches(way, ""), MACHINE_CODE, "kept"),
    "cache-mib": (lambda way: not caches(way, "--cache-mib 0"), MACHINE_CODE, "1"),
    "build-options": (saves_temporaries("build-options"), MACHINE_CODE, "x"),
    "override-build-options": (saves_temporaries("override-build-options"), MACHINE_CODE, "x"),
    "dump-kernels": (dump_kernels, MACHINE_CODE, "1"),
    "print-after": (
        lambda way: "; After simplify" in way.run("--print-after simplify"), MACHINE_CODE, "x"),
    "skip-pass": (skip_pass, MACHINE_CODE, "x"),
    "verify-passes": (verify_passes, MACHINE_CODE, ""),
    "max-source-mib": (too_large, MACHINE_CODE, "1"),
    "max-compile-seconds": (
        limits_a_long_build("max-compile-seconds", "took more than 1 s"), MACHINE_CODE, "1"),
    "max-compile-mib": (
        limits_a_long_build("max-compile-mib", "may use 1 MiB"), MACHINE_CODE, "1"),
    "device-memory": (device_memory,),
    "explain-errors": (explain_errors,),
    "report-leaks": (lambda way: "not released" in way.run("--report-leaks"), set(FILES), ""),
    "log-launches": (log_launches,),
    "instruction-budget": (
        lambda way: "budget of 9 " in way.run("--instruction-budget 9 --explain-errors", trips=99),
    ),
    "perturb": (lambda way: len({groups_in_order(way, f"--perturb {n}") for n in range(3)}) > 1,),
    "jit-dump": (engine,),
    "timing": (timing,),
    "timing-sample": (timing_sample,),
    "profile": (lambda way: way.profile("")["launches"],),
    "profile-kernels": (lambda way: not way.profile("--profile-kernels other")["launches"],),
    "profile-launches": (lambda way: not way.profile("--profile-launches 3-")["launches"],),
    "check": (lambda way: set(way.findings("")) == {"out-of-bounds", "data-race"},),
    "check-floats": (check_floats,),
    "error-exitcode": (error_exitcode,),
    "check-kernels": (lambda way: not way.findings("--check-kernels other"),),
    "check-skip": (lambda way: not way.findings("--check-skip 2"),),
    "check-launches": (check_launches,),
    "check-suppressions": (check_suppressions,),
    "check-max-findings": (lambda way: len(way.findings("--check-max-findings 1")) == 1,),
    "check-log": (writes("check-log"),),
    "check-json": (writes("check-json"),),
    "check-sarif": (writes("check-sarif"),),
    "debug": (debug,),
    "debug-commands": (lambda way: "$1 = 64" in debugs(way, "", "print get_local_size(0)"),),
    "debug-optimized": (debug_optimized, MACHINE_CODE, ""),
    "debug-history-mib": (debug_history,),
    "capture": (captures, {"r600"}, "saved"),
    "capture-kernels": (lambda way: not captures(way, "--capture-kernels other"),),
    "capture-launches": (lambda way: not captures(way, "--capture-launches 2"),),
    "plugin": (plugin,),
    "trace": (traced,),
    "trace-kernels": (lambda way: not traced(way, "--trace-kernels other"),),
    "trace-launches": (lambda way: not traced(way, "--trace-launches 3-"),),
    "trace-groups": (traces_only("--trace-groups 2", "group", 2),),
    "trace-events": (traces_only("--trace-events access", "event", "access"),),
}


class Settings(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.root = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.inputs = cls.root / "inputs"
        cls.inputs.mkdir()
        for name, text in ("k.cl", OPENCL_C), ("k.il", IL), ("r600.cl", R600_C):
            (cls.inputs / name).write_text(text)
        build_machine_code(cls.inputs)

    def way(self, name):
        return Way(name, self.inputs, Path(tempfile.mkdtemp(dir=self.root)) / name)

    def test_the_table_has_every_setting(self):
        usage = subprocess.check_output([TAIGA, "run", "--help"], text=True)
        self.assertEqual(set(re.findall(r"^  --([\w-]+)", usage, re.MULTILINE)), set(SETTINGS))

    def test_every_way_runs_the_kernel_in_silence(self):
        for name in sorted(set(FILES)):
            with self.subTest(name):
                output = self.way(name).run("", items=64, trips=1)
                self.assertRegex(output, r"\A\w+\[0\] = \d+ 2 5 10 17 ")
                self.assertNotIn("taiga:", output)

    def test_each_takes_effect_or_is_refused(self):
        for setting, (takes_effect, *refusal) in SETTINGS.items():
            refused_on, value = refusal or (set(), "")
            for name in sorted(WAYS):
                with self.subTest(setting=setting, way=name):
                    way = self.way(name)
                    if name in refused_on:
                        self.assertRegex(way.run(f"--{setting} {value}"),
                                         f"taiga: --{setting} has no effect: \\w+")
                    else:
                        self.assertTrue(takes_effect(way))

    def test_an_option_of_a_tool_that_is_off_is_refused(self):
        for name in sorted(WAYS):
            with self.subTest(name):
                output = self.way(name).run("--check-skip 1 --timing-sample 1 --profile-kernels k")
                self.assertEqual(re.findall("--([\\w-]+) has no effect: it needs", output),
                                 ["check-skip", "timing-sample", "profile-kernels"])


if __name__ == "__main__":
    unittest.main()
