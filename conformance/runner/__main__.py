"""Runs conformance tests on Taiga, and reports every difference from the expected outcomes."""

import argparse
import os
import re
import signal
import sys
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import Iterator

from . import khronos, piglit, reports, scripted
from .execution import Executor, Journal
from .expectations import conditions_of, read_expectations
from .model import ROOT, Outcome, Test, UserError
from .selection import SUBSETS, expand, matches, may_match_below


def absolute(text: str) -> Path:
    return Path(text).resolve()


def seed_range(text: str) -> range:
    span = re.fullmatch(r"(\d+)-(\d+)", text)
    if not span or int(span[1]) > int(span[2]):
        raise argparse.ArgumentTypeError(f"'{text}' is not a range such as 0-999")
    return range(int(span[1]), int(span[2]) + 1)


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive whole number")
    return int(text)


def parse_options() -> argparse.Namespace:
    subsets = "; ".join(f"{name} is {' '.join(parts)}" for name, parts in SUBSETS.items())
    parser = argparse.ArgumentParser(
        prog="conformance/run",
        description=__doc__,
        epilog="TAIGA_* variables reach the tests. The exit status is 1 if any outcome differs.",
    )
    add = parser.add_argument
    add(
        "tests",
        nargs="*",
        default=["smoke"],
        metavar="TESTS",
        help=f"a subset, a suite, or a pattern such as 'khronos/basic/vload*' ({subsets})",
    )
    add("--exclude", action="append", default=[], metavar="TESTS", help="leave these out")
    add("--list", action="store_true", help="print the tests' names and run nothing")
    add("--cl-version", choices=("1.1", "1.2", "3.0"),
        default=os.environ.get("TAIGA_CL_VERSION") or "1.1")
    add("-j", "--jobs", type=positive, default=os.cpu_count(), metavar="N")
    add("--timeout", type=positive, default=600, metavar="SECONDS", help="for each test (600)")
    add("--resume", action="store_true", help="keep the outcomes that the journal already has")
    add("--journal", type=Path, metavar="FILE", help="by default conformance.jsonl in the build")
    add("--json", type=Path, metavar="FILE")
    add("--junit", type=Path, metavar="FILE")
    add("-v", "--verbose", action="store_true", help="show the log of each unexpected outcome")
    add("--khronos", type=absolute, metavar="DIR", help="where the Khronos suite is built")
    add("--exhaustive", action="store_true", help="run the Khronos suite in its full modes")
    add("--clsmith", type=absolute, metavar="DIR", help="where CLSmith is built")
    add("--seeds", type=seed_range, default=range(40), metavar="A-B",
        help="of random and clsmith (0-39)")
    add("--piglit", type=absolute, default="/usr/lib/x86_64-linux-gnu/piglit", metavar="DIR")
    add(
        "--build",
        type=absolute,
        default=ROOT.parent / "build",
        metavar="DIR",
        help="Taiga's build tree or installation prefix",
    )
    add("--expected", type=Path, metavar="FILE", help="in place of the files in conformance/")
    return parser.parse_intermixed_args()


def discover(
    options: argparse.Namespace, patterns: list[str], environment: dict[str, str]
) -> Iterator[Test]:
    def is_wanted(prefix: str) -> bool:
        return any(may_match_below(prefix, pattern) for pattern in patterns) and not any(
            matches(prefix, pattern) for pattern in expand(options.exclude)
        )

    if is_wanted("cases"):
        yield from piglit.case_tests(options.piglit)
    if is_wanted("piglit"):
        yield from piglit.profile_tests(options.piglit)
    yield from scripted.application_tests()
    yield from scripted.random_tests(options.seeds)
    if options.clsmith:
        yield from scripted.clsmith_tests(options.clsmith, options.seeds)
    elif any(pattern.startswith("clsmith") for pattern in patterns):
        raise UserError("the CLSmith tests need --clsmith DIR")
    if options.khronos:
        yield from khronos.suite_tests(options.khronos, options.exhaustive, is_wanted, environment)
    elif is_wanted("khronos") and any(pattern.startswith("khronos") for pattern in patterns):
        raise UserError("the Khronos tests need --khronos DIR, or --exclude khronos")


def select(options: argparse.Namespace, environment: dict[str, str]) -> list[Test]:
    patterns, excluded = expand(options.tests), expand(options.exclude)
    tests = list(discover(options, patterns, environment))
    for pattern in patterns:
        if pattern not in excluded and not any(matches(test.name, pattern) for test in tests):
            raise UserError(f"no test matches '{pattern}'; see --list with a wider pattern")
    return [
        test
        for test in tests
        if any(matches(test.name, pattern) for pattern in patterns)
        and not any(matches(test.name, pattern) for pattern in excluded)
    ]


def expectations(
    options: argparse.Namespace, environment: dict[str, str], names: list[str]
) -> dict[str, str]:
    conditions = conditions_of(environment, options.exhaustive)
    expected = read_expectations(options.expected or ROOT / "expected.txt", conditions, names)
    if options.expected or not options.khronos or not khronos.is_current(options.khronos):
        return expected
    # The two editions of the suite have tests of the same names.
    others = {name: status for name, status in expected.items() if not matches(name, "khronos")}
    return others | read_expectations(ROOT / "expected_current.txt", conditions, names)


def run(options: argparse.Namespace) -> int:
    library = options.build / "lib/libtaiga.so"
    if not library.exists():
        raise UserError(f"{library} is missing; scripts/run builds it")
    environment = {
        **os.environ,
        "OCL_ICD_VENDORS": str(library),
        "TAIGA_CL_VERSION": options.cl_version,
    }
    tests = select(options, environment)
    expected = expectations(options, environment, [test.name for test in tests])
    if options.list:
        print("\n".join(test.name for test in tests))
        return 0

    def difference(outcome: Outcome) -> str:
        wanted = expected.get(outcome.name, "pass")
        if outcome.status == wanted:
            return ""
        log = f"\n{outcome.log}\n" if options.verbose else ""
        return f"{outcome.status}, expected {wanted}: {outcome.name}{log}"

    settings = {name: value for name, value in environment.items() if name.startswith("TAIGA_")}
    journal = Journal(
        options.journal or options.build / "conformance.jsonl",
        {**settings, "exhaustive": str(options.exhaustive)},
        options.resume,
    )
    kept = [journal.outcomes[test.name] for test in tests if test.name in journal.outcomes]
    remaining = [test for test in tests if test.name not in journal.outcomes]
    arriving = Executor(environment, options.timeout, options.jobs).run_all(remaining)
    differences = 0
    with closing(arriving):
        for done, outcome in enumerate(chain(kept, arriving), 1):
            if done > len(kept):
                journal.add(outcome)
            differences += bool(difference(outcome))
            reports.show_progress(done, len(tests), differences, difference(outcome))

    outcomes = [journal.outcomes[test.name] for test in tests]
    print(f"{reports.summary(outcomes)}\n{differences} of {len(tests)} outcomes are unexpected")
    if options.json:
        reports.write_json(options.json, outcomes, expected)
    if options.junit:
        reports.write_junit(options.junit, outcomes, expected)
    return 1 if differences else 0


def interrupt(number: int, _: object) -> None:
    """The tests are in process groups of their own, so the runner must unwind to end them."""
    signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def main() -> int:
    signal.signal(signal.SIGINT, interrupt)
    signal.signal(signal.SIGTERM, interrupt)
    try:
        return run(parse_options())
    except (UserError, OSError) as error:
        print(f"conformance/run: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nconformance/run: interrupted; --resume goes on from here", file=sys.stderr)
        return 130


if __name__ == "__main__":
    sys.exit(main())
