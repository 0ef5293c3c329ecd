"""Compares one of CLSmith's programs on Taiga and on PoCL: `python3 -m clsmith SEED`.

CLSMITH_DIR names the folder with CLSmith, cl_launcher and the headers that the programs include.
"""

import os
import subprocess
import sys
from pathlib import Path

BARRIERS = "--fake_divergence --group_divergence --inter_thread_comm"
MODES = ["", "--vectors", BARRIERS, "--atomics", "--atomic_reductions"]
MODES.append(" ".join(MODES))
REFERENCE_SECONDS = 4  # Of processor time, so that a busy host compares the same programs.
# Some programs never end. The one that takes such a program's place has a seed this much higher.
SPARE_STRIDE, SPARES = 1_000_000, 8


def generate(folder: Path, seed: int, mode: str) -> bool:
    """The generator itself crashes on some seeds."""
    command = [str(folder / "CLSmith"), "--seed", str(seed), *mode.split(), "-o", "program.cl"]
    print(*command, flush=True)
    return subprocess.run(command).returncode == 0


def launcher(folder: Path, *options: str) -> list[str]:
    arguments = ["-f", "program.cl", "-p", "0", "-d", "0", "-i", str(folder)]
    return [str(folder / "cl_launcher"), *arguments, *options]


def on_pocl(folder: Path, *options: str) -> str | None:
    environment = {**os.environ, "OCL_ICD_VENDORS": "pocl.icd", "POCL_KERNEL_CACHE": "0"}
    command = ["prlimit", f"--cpu={REFERENCE_SECONDS}", *launcher(folder, *options)]
    try:
        return subprocess.check_output(command, text=True, env=environment)
    except subprocess.SubprocessError as error:
        print("PoCL gives no answer:", error, flush=True)
        return None


def main() -> int:
    folder, first = Path(os.environ["CLSMITH_DIR"]), int(sys.argv[1])
    for seed in range(first, first + SPARES * SPARE_STRIDE, SPARE_STRIDE):
        if not generate(folder, seed, MODES[first % len(MODES)]):
            continue
        expected = on_pocl(folder, "---disable_opts")
        if not expected:
            continue
        actual = subprocess.check_output(launcher(folder), text=True)
        if actual == expected:
            return 0
        if on_pocl(folder) == expected:
            print(f"Taiga gives {actual[:80]}...\nPoCL gives  {expected[:80]}...")
            return 1
        print("PoCL gives another answer when it optimises", flush=True)
    print("no program had an answer to compare with")
    return 1


if __name__ == "__main__":
    sys.exit(main())
