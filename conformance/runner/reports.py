"""The progress bar, the summary, and the JSON and JUnit files."""

import json
import re
import sys
from collections import Counter, defaultdict
from dataclasses import asdict
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement

from .model import STATUSES, Outcome


def show_progress(done: int, total: int, differences: int, news: str = "") -> None:
    """Prints any news for good and, on a terminal, redraws the bar below it."""
    if sys.stderr.isatty():
        print("\r\033[K", end="", file=sys.stderr, flush=True)
    if news:
        print(news, flush=True)
    if sys.stderr.isatty() and done < total:
        print(
            f"[{'#' * (40 * done // total):<40}] {done}/{total}, {differences} unexpected",
            end="",
            file=sys.stderr,
            flush=True,
        )


def by_suite(outcomes: list[Outcome]) -> dict[str, list[Outcome]]:
    suites = defaultdict(list)
    for outcome in outcomes:
        suites[outcome.suite].append(outcome)
    return suites


def summary(outcomes: list[Outcome]) -> str:
    lines = [f"{'suite':34}" + "".join(f"{title:>8}" for title in (*STATUSES, "seconds"))]
    for name, group in {**by_suite(outcomes), "total": outcomes}.items():
        counts = Counter(outcome.status for outcome in group)
        lines.append(
            f"{name:34}"
            + "".join(f"{counts[status]:8}" for status in STATUSES)
            + f"{sum(outcome.seconds for outcome in group):8.0f}"
        )
    subtests = sum((Counter(outcome.subtests) for outcome in outcomes), Counter[str]())
    if subtests:
        lines.append("subtests: " + ", ".join(f"{n} {status}" for status, n in subtests.items()))
    return "\n".join(lines)


def write_json(path: Path, outcomes: list[Outcome], expected: dict[str, str]) -> None:
    tests = [{**asdict(o), "expected": expected.get(o.name, "pass")} for o in outcomes]
    path.write_text(json.dumps({"version": 1, "tests": tests}, indent=1) + "\n")


def write_junit(path: Path, outcomes: list[Outcome], expected: dict[str, str]) -> None:
    """A failure there is a difference from the expectations; any other non-pass is skipped."""
    root = Element("testsuites")
    for name, group in by_suite(outcomes).items():
        suite = SubElement(root, "testsuite", name=name, tests=str(len(group)))
        for outcome in group:
            case = SubElement(
                suite, "testcase", classname=name, name=outcome.name, time=str(outcome.seconds)
            )
            wanted = expected.get(outcome.name, "pass")
            if (outcome.status, wanted) != ("pass", "pass"):
                note = SubElement(
                    case,
                    "skipped" if outcome.status == wanted else "failure",
                    message=f"{outcome.status}, expected {wanted}",
                )
                note.text = re.sub("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", "?", outcome.log)
        suite.set("failures", str(len(suite.findall("*/failure"))))
        suite.set("skipped", str(len(suite.findall("*/skipped"))))
    ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)
