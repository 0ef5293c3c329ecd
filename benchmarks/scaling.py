"""What ten times the work-items, or a kernel ten times as long, costs in processor time."""

import os
import subprocess
from pathlib import Path

# For each kind of code: a statement, and how many make about 10,000 IL instructions.
STATEMENTS = {
    "arithmetic": ("a = rotate(a ^ b, {k} % 31 + 1u) + c; b += a * ({k} + 3u); c ^= b >> 5;", 1200),
    "memory": ("a += in[i + {k} * m]; out[i * m + {k}] = a;", 1600),
    "ifs": ("if (a & ({k} + 1)) {{ out[i + {k}] = b; b += a; }} a = a * 3 + b;", 700),
    "loops": ("for (int j = 0; j < m; ++j) a = a * ({k} * 2 + 3) + in[j + b]; b ^= a;", 400),
    "library": ("x = x / (x + {k}.5f) + exp(x);", 450),
}
KERNEL = """kernel void k(global uint* out, global const uint* in, int m) {{
  uint i = get_global_id(0), a = in[i & 63], b = in[m], c = i;
  float x = a;
  {}
  out[i & 63] = a + b + c + as_uint(x);
}}"""


def cost(command: list[str | Path]) -> tuple[float, float]:
    """Processor seconds and peak resident bytes."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise subprocess.CalledProcessError(status, command)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024.0


def write_kernel(folder: Path, statement: str, count: int) -> Path:
    path = folder / "k.cl"
    path.write_text(KERNEL.format("\n".join(statement.format(k=k) for k in range(count))))
    return path


def compile_seconds(taiga: Path, folder: Path, factor: int) -> dict[str, float]:
    seconds = {}
    for kind, (statement, count) in STATEMENTS.items():
        path = write_kernel(folder, statement, count * factor)
        command: list[str | Path] = [taiga, "compile", "--no-cache", "--stats", path]
        seconds[kind] = min(cost(command)[0] for _ in range(3))
    return seconds


def launch_cost(taiga: Path, folder: Path, factor: int) -> dict[str, float]:
    path = write_kernel(folder, STATEMENTS["arithmetic"][0], 10)
    data = ["out=uint[64]", "in=uint[64]:iota", "m=1"]
    seconds, memory = cost([taiga, "exec", path, "--global", str(factor << 27), *data])
    return {"launch seconds": seconds, "launch MiB": memory / 2**20}
