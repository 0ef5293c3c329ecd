"""Compares one of CLSmith's programs on Taiga and its peers: `python3 -m clsmith SEED`.

CLSMITH_DIR names the folder with CLSmith, cl_launcher and the headers that the programs include.
"""

import os
import subprocess
import sys
from pathlib import Path

BARRIERS = "--fake_divergence --group_divergence --inter_thread_comm"
MODES = ["", "--vectors", BARRIERS, "--atomics", "--atomic_reductions"]
MODES.append(" ".join(MODES))
# Of processor time, so that a busy host compares the same programs.
POCL_SECONDS, OCLGRIND_SECONDS = 4, 60
# Some programs never end. The one that takes such a program's place has a seed this much higher.
SPARE_STRIDE, SPARES = 1_000_000, 8


def generate(folder: Path, seed: int, mode: str) -> bool:
    """The generator itself crashes on some seeds."""
    command = [str(folder / "CLSmith"), "--seed", str(seed), *mode.split(), "-o", "program.cl"]
    print(*command, flush=True)
    return subprocess.run(command).returncode == 0


def reference(name: str, command: list[str], seconds: int, **variables: str) -> str | None:
    limited = ["prlimit", f"--cpu={seconds}", *command, "---disable_opts"]
    try:
        return subprocess.check_output(limited, text=True, env={**os.environ, **variables})
    except subprocess.SubprocessError as error:
        print(name, "gives no answer:", error, flush=True)
        return None


def on_pocl(launcher: list[str]) -> str | None:
    return reference(
        "PoCL", launcher, POCL_SECONDS, OCL_ICD_VENDORS="pocl.icd", POCL_KERNEL_CACHE="0"
    )


def oclgrind_overrules(launcher: list[str], taiga: str, pocl: str) -> bool:
    """PoCL miscompiles some programs with barriers.

    Oclgrind is slow, so it runs only the first and the last group. The other results stay 0.
    """
    oclgrind = reference("Oclgrind", ["oclgrind", "--quick", *launcher], OCLGRIND_SECONDS)
    if not oclgrind:
        return False
    by_work_item = zip(oclgrind.split(","), taiga.split(","), pocl.split(","), strict=True)
    computed = [results for results in by_work_item if results[0] != "0"]
    agrees_with_taiga = all(right == ours for right, ours, _ in computed)
    return agrees_with_taiga and any(right != theirs for right, _, theirs in computed)


def main() -> int:
    folder, first = Path(os.environ["CLSMITH_DIR"]), int(sys.argv[1])
    launcher = [str(folder / "cl_launcher"), *"-f program.cl -p 0 -d 0 -i".split(), str(folder)]
    for seed in range(first, first + SPARES * SPARE_STRIDE, SPARE_STRIDE):
        if not generate(folder, seed, MODES[first % len(MODES)]):
            continue
        expected = on_pocl(launcher)
        if not expected:
            continue
        actual = subprocess.check_output(launcher, text=True)
        if actual == expected:
            return 0
        print(f"Taiga gives {actual[:80]}...\nPoCL gives  {expected[:80]}...", flush=True)
        return 0 if oclgrind_overrules(launcher, actual, expected) else 1
    print("no program had an answer to compare with")
    return 1


if __name__ == "__main__":
    sys.exit(main())
