"""Tests and their outcomes."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable

ROOT = Path(__file__).resolve().parent.parent
STATUSES = ("pass", "fail", "skip", "crash", "timeout")


class UserError(Exception):
    """Something that the user can mend, in words to show them."""


@dataclass
class Evidence:
    """What a test's process left behind after ending by itself."""

    exit_status: int
    log: str
    folder: Path
    launches: int  # Of kernels on Taiga.


@dataclass
class Verdict:
    status: str
    subtests: Counter[str] = field(default_factory=Counter)


@dataclass
class Test:
    __test__ = False

    name: str  # Such as piglit/api/clcreatebuffer.
    suite: str
    command: list[str]
    judge: Callable[[Evidence], Verdict]
    environment: dict[str, str] = field(default_factory=dict)
    data: Path | None = None  # A folder whose entries must be in the working directory.
    files: dict[str, str] = field(default_factory=dict)  # Variables that name files in there.


@dataclass
class Outcome:
    name: str
    suite: str
    status: str
    seconds: float
    subtests: dict[str, int]
    log: str  # The end of it.
