"""Debian's piglit: its OpenCL profile, and our own cases in the format of its program tester."""

import ast
import gzip
import json
import re
from collections import Counter
from pathlib import Path
from typing import Iterator
from xml.etree import ElementTree

from .model import ROOT, Evidence, Test, UserError, Verdict

# piglit expects a NULL platform to be refused, and Debian's loader would put its default there.
NO_DEFAULT_PLATFORM = {"OCL_ICD_DEFAULT_PLATFORM": "-1"}


def judge(evidence: Evidence) -> Verdict:
    result = "fail"
    subtests: Counter[str] = Counter()
    for report in map(json.loads, re.findall(r'^PIGLIT: (\{"result".*)', evidence.log, re.M)):
        result = report["result"]
    # Names of subtests are not escaped, so these lines are not always JSON.
    subtests.update(re.findall(r'^PIGLIT: \{"subtest".*: "(\w+)"\}\}$', evidence.log, re.M))
    if (
        evidence.exit_status != 0
        or result not in ("pass", "skip")
        or set(subtests) - {"pass", "skip"}
    ):
        return Verdict("fail", subtests)
    if subtests and not subtests["pass"]:
        result = "skip"
    return Verdict(result, subtests)


def program_tester(piglit: Path) -> str:
    tester = piglit / "bin/cl-program-tester"
    if not tester.exists():
        raise UserError(f"{tester} is missing; install the package piglit, or use --piglit")
    return str(tester)


def profile_tests(piglit: Path) -> Iterator[Test]:
    tester = program_tester(piglit)
    with gzip.open(piglit / "tests/cl.xml.gz") as profile:
        entries = ElementTree.parse(profile).getroot()
    for entry in entries:
        options = {o.attrib["name"]: ast.literal_eval(o.attrib["value"]) for o in entry}
        if "filename" in options:
            command = [tester, str(piglit / options["filename"])]
        else:
            command = [str(piglit / "bin" / options["command"][0]), *options["command"][1:]]
        name = entry.attrib["name"].replace("@", "/").replace(" ", "-")
        yield Test(
            f"piglit/{name}", "piglit", command, judge, NO_DEFAULT_PLATFORM, ROOT / "piglit_data"
        )


def case_tests(piglit: Path) -> Iterator[Test]:
    for path in sorted((ROOT / "cases").glob("*.cl")):
        yield Test(f"cases/{path.stem}", "cases", [program_tester(piglit), str(path)], judge)
