"""The committed outcome of every test. A test that the file does not name must pass.

    version 1
    [skip] The reason, for the names that follow.
    piglit/api/clenqueuefillimage
    [skip under 1.1] The same, for one OpenCL version alone.
"""

import re
from pathlib import Path

from .model import STATUSES, UserError


def read_expectations(path: Path, cl_version: str) -> dict[str, str]:
    expected: dict[str, str] = {}
    status, version = None, None
    lines = [line.strip() for line in path.read_text(encoding="utf-8-sig").splitlines()]
    if lines[:1] != ["version 1"]:
        raise UserError(f"{path}:1: the first line must be 'version 1'")
    for number, line in enumerate(lines[1:], 2):
        if heading := re.fullmatch(rf"\[({'|'.join(STATUSES)})(?: under (1\.[12]))?\] \S.*", line):
            status, version = heading.groups()
        elif not line or line.startswith("#"):
            continue
        elif status is None or not re.fullmatch(r"\w+/\S+", line):
            raise UserError(f"{path}:{number}: expected '[STATUS] reason', then names of tests")
        elif version in (None, cl_version):
            expected[line] = status
    return expected
