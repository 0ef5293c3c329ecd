"""Fuzzes each parser in turn. The seeds come from the ordinary build's `taiga` and tests."""

import argparse
import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
SEEDS = HERE / "seeds"
TAIGA = ROOT / "build/bin/taiga"
PROGRAMS, WORK = ROOT / "build-fuzz/bin", ROOT / "build-fuzz/work"
sys.path.append(str(ROOT / "runtime"))

from testing.amd_binary import as_amd_binary, first_kernel  # noqa: E402

BINARY_HEADER_BYTES = 24
SLICE_SECONDS = 300
LARGEST_TEST_SEED = 6000  # In bytes. Larger ones slow a target down.
# The tests that call offer_fuzz_seed: programs, and GoogleTest's filters for them.
SEEDING_TESTS = {
    "assembler_test": "*",
    "backend_test": "IlOpcodes.*:CodeQuality.*:RandomIl.Small*",
    "cal_test": "*",
    "device_tests": "*Listings.*:*EachEngine.*:Meaning.*:Engines.Watching*",
    "il_test": "*",
}
SEEDED_BY_TESTS = "assembly_text", "il_text", "machine_code"
R600_KERNEL = b"kernel void k(global int* o) { *o += 1; }"


def files(*patterns: str) -> list[Path]:
    return [path for pattern in patterns for path in sorted(ROOT.glob(pattern))]


def contents(*patterns: str) -> list[bytes]:
    return [path.read_bytes() for path in files(*patterns)]


def make_fixtures(taiga: Path, folder: Path) -> None:
    """What targets expect in their working folder."""
    launch: list[str | Path] = [taiga, "exec", SEEDS / "debugged.cl", "--global", "66"]
    launch += ["--local", "66", "out=uint[66]"]
    for tool in "--profile=profile", "--capture=debugged --debug-commands=/dev/null":
        subprocess.run([*launch, *tool.split()], cwd=folder, check=True, capture_output=True)
    shutil.copy(folder / "debugged/1/program.bin", folder / "debugged.bin")
    shutil.copytree(ROOT / "cli/stored/capture-1", folder / "capture/1", dirs_exist_ok=True)


def manifest_seeds() -> list[bytes]:
    """The stored captures, and each again as a failed launch of IL, which has other members."""
    stored = contents("cli/stored/capture-*/launch.json")
    others = json.loads((SEEDS / "il_launch.json").read_text())
    return stored + [json.dumps(json.loads(text) | others).encode() for text in stored]


def npy_seeds() -> list[bytes]:
    """Both orders of the axes and of the bytes, and an array with no axes."""
    seeds = []
    for array in np.ones((2, 3), "<f4"), np.ones((3, 2, 4), ">i2", "F"), np.ones((), "<u8"):
        file = io.BytesIO()
        np.save(file, array)
        seeds.append(file.getvalue())
    return seeds


def printf_seeds() -> list[bytes]:
    """A format, its operands' sizes, and one record."""
    formats = {
        b"%-8.3v2hlf %#x %s%%": [8, 4, 4],
        b"%+v3hhd %05v4hu %lo %c %p": [4, 8, 8, 1, 4],
        b"% .0e %v2hg %v2lA %zu": [8, 4, 16, 4],
    }
    first_format_id = bytes(4)
    return [
        b"\n".join([text, bytes(sizes), first_format_id + bytes(range(32))])
        for text, sizes in formats.items()
    ]


def make_seeds(taiga: Path, folder: Path) -> dict[str, list[bytes]]:
    def compiled(form: str, *patterns: str) -> list[bytes]:
        command: list[str | Path] = [taiga, "compile", "--emit", form]
        return [subprocess.check_output([*command, path]) for path in files(*patterns)]

    kernels = "examples/debugging/*.cl", "examples/il/*.il", "fuzz/seeds/*.cl"
    binaries = compiled("binary", *kernels)
    parts = [first_kernel(binary) for binary in binaries]
    debugged = (folder / "debugged.bin").read_bytes()
    clang = str(taiga.parents[1] / "llvm/clang")
    llvm = [clang, *"-target r600-- -mcpu=cypress -O2 -x cl -c -o - -".split()]
    seeds = {
        "assembly_text": compiled("asm", *kernels),
        "capture_manifest": manifest_seeds(),
        "chip_file": contents("isa/stored/*.json"),
        "exec_data": npy_seeds(),
        "il_text": compiled("il", *kernels),
        "kernel_metadata": [metadata for *_, metadata in [*parts, first_kernel(debugged)]],
        "machine_code": [code for code, *_ in parts],
        "printf_records": printf_seeds(),
        "program_binary": [
            *(binary[BINARY_HEADER_BYTES:] for binary in [*binaries, debugged]),
            *contents("*/stored/*.bin"),
            as_amd_binary(binaries[0], "k", scratch=1, cb2=bytes(16)),
            subprocess.check_output(llvm, input=R600_KERNEL),
        ],
        "saved_profile": contents("tools/profiler/stored/*.json"),
    }
    for path in SEEDS.glob("*.txt"):  # An empty line divides two seeds.
        seeds.setdefault(path.stem, []).extend(path.read_bytes().rstrip().split(b"\n\n"))
    return seeds


def prepare(taiga: Path, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    shutil.rmtree(folder / "debugged", ignore_errors=True)
    make_fixtures(taiga, folder)
    for target, seeds in make_seeds(taiga, folder).items():
        corpus = folder / "corpus" / target
        corpus.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(seeds):
            (corpus / f"seed-{number}").write_bytes(seed)


def add_seeds_from_tests() -> None:
    """Keeps those of the tests' inputs that reach code which the corpus does not."""
    with tempfile.TemporaryDirectory() as name:
        seeds = Path(name)
        for target in SEEDED_BY_TESTS:
            (seeds / target).mkdir()
        environment = {**os.environ, "FUZZ_SEEDS": name, "TAIGA_SOURCE_DIR": str(ROOT)}
        for program, tests in SEEDING_TESTS.items():
            command = [str(ROOT / "build/tests" / program), f"--gtest_filter={tests}"]
            subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
        for seed in list(seeds.glob("*/*")):
            if seed.stat().st_size > LARGEST_TEST_SEED:
                seed.unlink()
        for target in SEEDED_BY_TESTS:
            merge = [str(PROGRAMS / f"fuzz_{target}"), "-merge=1", f"corpus/{target}"]
            subprocess.run([*merge, seeds / target], cwd=WORK, check=True, capture_output=True)


def processor_seconds() -> float:
    """What this process's finished children have used."""
    times = os.times()
    return times.children_user + times.children_system


def fuzz(target: str, seconds: int, resume: bool) -> bool:
    """Runs in slices and notes each, so that an interruption loses little.

    The seconds are the processor's, so that a busy machine does not shorten the work.
    """
    log, journal = WORK / f"{target}.log", WORK / f"{target}.seconds"
    done = int(journal.read_text()) if resume and journal.exists() else 0
    journal.write_text(str(done))
    while done < seconds:
        length = min(seconds - done, SLICE_SECONDS)
        command = [str(PROGRAMS / f"fuzz_{target}"), f"corpus/{target}", "-close_fd_mask=1"]
        command += [f"-max_total_time={length}", "-timeout=25", f"-artifact_prefix={target}-"]
        before = processor_seconds()
        with log.open("w") as output:
            if subprocess.run(command, cwd=WORK, stderr=output).returncode:
                print(f"{target}: failed, see {log}", flush=True)
                return False
        done += max(1, int(processor_seconds() - before))
        journal.write_text(str(done))
    print(f"{target}: nothing found in {done} s", flush=True)
    return True


def main() -> int:
    built = sorted(path.name.removeprefix("fuzz_") for path in PROGRAMS.glob("fuzz_*"))
    parser = argparse.ArgumentParser(prog="fuzz/run", description=__doc__)
    parser.add_argument("targets", nargs="*", default=built, help=f"of {', '.join(built)}")
    parser.add_argument("--seconds", type=int, default=60, help="of processor time, each (60)")
    parser.add_argument("--resume", action="store_true", help="count the seconds already run")
    options = parser.parse_args()
    if not built or not set(options.targets) <= set(built):
        parser.error("no such target; `cmake --build --preset fuzz` builds them all")
    if not TAIGA.exists():
        parser.error(f"{TAIGA} is missing; scripts/run builds it")

    prepare(TAIGA, WORK)
    if set(options.targets) & set(SEEDED_BY_TESTS):
        add_seeds_from_tests()
    clean = [fuzz(target, options.seconds, options.resume) for target in options.targets]
    return 0 if all(clean) else 1


if __name__ == "__main__":
    sys.exit(main())
