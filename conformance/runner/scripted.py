"""Tests that are scripts of our own: the application checks and the random programs."""

import ast
import shutil
import sys
from pathlib import Path
from typing import Iterator

from .model import ROOT, Evidence, Test, UserError, Verdict

NOT_APPLICABLE = 77


def judge(evidence: Evidence) -> Verdict:
    return Verdict({0: "pass", NOT_APPLICABLE: "skip"}.get(evidence.exit_status, "fail"))


def module_test(name: str, module: str, argument: str, **environment: str) -> Test:
    return Test(
        name,
        name.split("/")[0],
        [sys.executable, "-m", module, argument],
        judge,
        {"PYTHONPATH": str(ROOT), **environment},
    )


def application_tests() -> Iterator[Test]:
    """Each function check_NAME of a module applications/APPLICATION_checks.py."""
    for path in sorted((ROOT / "applications").glob("*_checks.py")):
        application = path.stem.removesuffix("_checks")
        for node in ast.parse(path.read_text()).body:
            if isinstance(node, ast.FunctionDef) and node.name.startswith("check_"):
                name = f"applications/{application}/{node.name.removeprefix('check_')}"
                yield module_test(name, "applications", f"{path.stem}.{node.name}")


def random_tests(seeds: range) -> Iterator[Test]:
    batch = 10  # Starting Python takes longer than one program does.
    for first in seeds[::batch]:
        span = f"{first}-{min(first + batch, seeds.stop) - 1}"
        yield module_test(f"random/{span}", "random_programs", span)


def clsmith_tests(folder: Path, seeds: range) -> Iterator[Test]:
    headers = "CLSmith.h", "safe_math_macros.h", "cl_safe_math_macros.h"
    for name in "CLSmith", "cl_launcher", *headers:
        if not (folder / name).exists():
            raise UserError(f"{folder} has no {name}; see docs/conformance.md")
    if not shutil.which("oclgrind"):
        raise UserError("oclgrind is missing; `scripts/setup benchmark` installs it")
    for seed in seeds:
        yield module_test(f"clsmith/{seed}", "clsmith", str(seed), CLSMITH_DIR=str(folder))
