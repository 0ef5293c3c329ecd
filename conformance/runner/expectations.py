"""The committed outcome of every test. A test that the file does not name must pass.

    version 1
    [skip] The reason, for the names or patterns that follow.
    piglit/api/clenqueuefillimage
    khronos/pipes/*
    [skip under 1.1] The same, for one OpenCL version alone.
    [skip under reduced] The same, for runs without --exhaustive.
    [skip under one card] The same, unless TAIGA_DEVICES asks for more.
    [skip under cedar, 1.1] The same, for that TAIGA_CHIP and version together.

Where several lines match a test, the last holds.
"""

import re
from fnmatch import filter as matching
from pathlib import Path

from .model import STATUSES, UserError

CONDITION = r"(?:1\.[12]|3\.0|reduced|one card|cedar)"
HEADING = re.compile(
    rf"\[({'|'.join(STATUSES)})(?: under ({CONDITION}(?:, {CONDITION})*))?\] \S.*"
)


def conditions_of(environment: dict[str, str], exhaustive: bool) -> set[str]:
    return {
        environment["TAIGA_CL_VERSION"],
        environment.get("TAIGA_CHIP", "").lower(),
        "exhaustive" if exhaustive else "reduced",
        "one card" if environment.get("TAIGA_DEVICES", "") in ("", "1") else "several cards",
    }


def read_expectations(path: Path, conditions: set[str], names: list[str]) -> dict[str, str]:
    """The outcomes of those tests that the file speaks of."""
    expected: dict[str, str] = {}
    status, applies = None, False
    lines = [line.strip() for line in path.read_text(encoding="utf-8-sig").splitlines()]
    if lines[:1] != ["version 1"]:
        raise UserError(f"{path}:1: the first line must be 'version 1'")
    for number, line in enumerate(lines[1:], 2):
        if heading := HEADING.fullmatch(line):
            status, needed = heading.groups()
            applies = needed is None or conditions.issuperset(needed.split(", "))
        elif not line or line.startswith("#"):
            continue
        elif status is None or not re.fullmatch(r"\w+/\S+", line):
            raise UserError(f"{path}:{number}: expected '[STATUS] reason', then names of tests")
        elif applies:
            expected.update(dict.fromkeys(matching(names, line) if "*" in line else [line], status))
    return expected
