"""CLBlast's own test programs, which compare it with a CPU BLAS. Package: clblast-tests."""

import re

from .common import on_taiga, output_of


def run_routine(routine: str) -> None:
    with on_taiga():
        report = re.sub(r"\x1b\[[0-9;]*m", "", output_of(f"clblast_test_{routine}"))
    passed, failed = (
        sum(map(int, re.findall(rf"(\d+) test\(s\) {word}", report)))
        for word in ("passed", "failed")
    )
    assert passed > 0 and failed == 0, f"{passed} passed and {failed} failed"


def check_xaxpy() -> None:
    run_routine("xaxpy")


def check_xdot() -> None:
    run_routine("xdot")


def check_xgemv() -> None:
    run_routine("xgemv")


def check_xgemm() -> None:
    run_routine("xgemm")


def check_xtrsm() -> None:
    run_routine("xtrsm")
