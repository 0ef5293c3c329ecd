#!/usr/bin/python3
"""Makes small mistakes in captured launches, and shows who notices: --check, Oclgrind or --perturb.
The exit status is 1 if one of the others notices a mistake that --check does not."""

import argparse
import json
import os
import random
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import mutants

HERE = Path(__file__).resolve().parent
TAIGA = mutants.BUILD / "bin/taiga"
SEEDS = (1, 2, 3)
# A mistake can make a loop endless.
BUDGET = "--instruction-budget=5000000"
# Under --perturb, approximate functions move by an ulp in right kernels too.
TOLERANCE = "--tolerance=1e-3"
COLUMNS = ("mutants", "--check", "Oclgrind", "--perturb", "either", "missed")


class Unusable(Exception):
    pass


@dataclass
class Verdicts:
    """What each has to say, or nothing."""

    check: str
    oclgrind: str
    perturb: str

    def tally(self) -> Counter[str]:
        either = self.oclgrind or self.perturb
        answers = (True, self.check, self.oclgrind, self.perturb, either, either and not self.check)
        return Counter(column for column, answer in zip(COLUMNS, answers) if answer)

    def __str__(self) -> str:
        said = zip(COLUMNS[1:], (self.check, self.oclgrind, self.perturb))
        return "; ".join(f"{who}: {what}" for who, what in said if what) or "nobody notices"


def taiga(*words: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([TAIGA, *words], capture_output=True, text=True, errors="replace")


class Subject:
    """A copy of a capture, whose source can be replaced."""

    def __init__(self, capture: Path, folder: Path, options: argparse.Namespace) -> None:
        if not (capture / "launch.json").is_file():
            raise Unusable("it is not a capture")
        launch = json.loads((capture / "launch.json").read_text())
        if launch["interface"] != "opencl" or not launch["sources"]:
            raise Unusable("it has no OpenCL C source")
        self.folder, self.options, self.kernel = folder, options, launch["kernel"]
        self.capture = Path(shutil.copytree(capture, folder / "capture"))
        self.file = self.capture / launch["sources"][0]["file"]
        built_with = taiga("disasm", capture / "program.bin", "--emit=options").stdout
        words = shlex.split(f"{built_with} {launch['settings']['build-options']}")
        try:
            self.source = mutants.preprocessed(self.file, words)
            self.mutations = mutants.mutations(self.source, self.kernel)
        except subprocess.CalledProcessError as error:
            raise Unusable(f"Clang refuses it: {error.stderr.decode().splitlines()[0]}") from error

    def judge(self, source: bytes) -> Verdicts:
        self.file.write_bytes(source)
        plain = self.folder / "plain"
        shutil.rmtree(plain, ignore_errors=True)
        taiga("exec", self.capture, BUDGET, "--capture", plain)
        if not (plain / "1").exists():
            raise Unusable("it does not compile")
        return Verdicts(self.ask_checker(), self.ask_oclgrind(), self.perturb(plain / "1"))

    def ask_checker(self) -> str:
        report = self.folder / "findings.json"
        taiga("exec", self.capture, BUDGET, "--check", "--check-json", report)
        findings = json.loads(report.read_text())["findings"]
        return ", ".join(sorted({each["kind"] for each in findings if each["level"] == "error"}))

    def ask_oclgrind(self) -> str:
        """The first line of its first report, which it may follow with a crash or a hang."""
        if not self.options.oclgrind:
            return ""
        log = self.folder / "oclgrind.log"
        log.write_text("")
        checks = ["--data-races", "--uninitialized", "--max-errors", "1", "--num-threads", "1"]
        replay = [sys.executable, HERE / "replay.py", self.capture, self.file]
        process = subprocess.run(
            ["timeout", str(self.options.timeout), "oclgrind", *checks, "--log", log, *replay]
            + [self.options.oclgrind_options],
            env={**os.environ, "PYOPENCL_NO_CACHE": "1"},
            capture_output=True,
        )
        report = log.read_text(errors="replace").strip()
        if not report and process.returncode != 0:
            raise Unusable(f"Oclgrind ends with status {process.returncode} and no report")
        return report.partition("\n")[0]

    def perturb(self, plain: Path) -> str:
        for seed in SEEDS:
            replay = taiga("exec", plain, BUDGET, TOLERANCE, f"--perturb={seed}")
            if "differs from the capture's" in replay.stderr:
                return f"seed {seed} changes the output"
        return ""


def choose(
    mutations: list[mutants.Mutation], kind: str, most: int, chooser: random.Random
) -> list[mutants.Mutation]:
    """Each is at a place of its own."""
    shuffled = chooser.sample(mutations, len(mutations))
    return list({each.start: each for each in shuffled if each.kind == kind}.values())[:most]


def study(capture: Path, options: argparse.Namespace, tallies: dict[str, Counter[str]]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        subject = Subject(capture, Path(folder), options)
        original = subject.judge(subject.source)
        if original.check or original.oclgrind or original.perturb:
            raise Unusable(f"it is not clean: {original}")
        chooser = random.Random(f"{options.seed} {subject.kernel}")
        for kind in options.kind:
            for mutation in choose(subject.mutations, kind, options.each, chooser):
                what = f"{capture} {subject.kernel}, {mutation.describe(subject.source)}"
                try:
                    verdicts = subject.judge(mutation.apply(subject.source))
                except Unusable as reason:
                    print(f"{what}: left out, since {reason}")
                    continue
                tallies[kind] += verdicts.tally()
                print(f"{'MISSED ' * verdicts.tally()['missed']}{what}: {verdicts}", flush=True)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("captures", nargs="+", type=Path, metavar="DIR/N", help="from taiga run --capture DIR")
    add("--kind", nargs="+", choices=mutants.KINDS, default=mutants.KINDS, help="of mistake")
    add("--each", type=int, default=2, metavar="N", help="mutants of a kind for a launch (2)")
    add("--seed", type=int, default=1, help="chooses the mutants (1)")
    add("--no-oclgrind", dest="oclgrind", action="store_false", help="only ask --perturb")
    add("--oclgrind-options", default="", metavar="OPTIONS", help="for its builds")
    add("--timeout", type=int, default=20, metavar="SECONDS", help="for a run of Oclgrind (20)")
    options = parser.parse_args()
    if options.each < 1 or options.timeout < 1:
        parser.error("--each and --timeout must be at least 1")
    if options.oclgrind and not shutil.which("oclgrind"):
        parser.error("Oclgrind is not installed; run scripts/setup benchmark, or add --no-oclgrind")
    return options


def main() -> int:
    options = parse_options()
    tallies: dict[str, Counter[str]] = {kind: Counter() for kind in options.kind}
    for capture in options.captures:
        try:
            study(capture, options, tallies)
        except Unusable as reason:
            print(f"{capture} is left out, since {reason}", flush=True)
    tallies["all"] = sum(tallies.values(), Counter())
    print(f"\n{'':12}" + "".join(f"{column:>11}" for column in COLUMNS))
    for kind, tally in tallies.items():
        print(f"{kind:12}" + "".join(f"{tally[column]:11}" for column in COLUMNS))
    return int(tallies["all"]["missed"] != 0 or not tallies["all"])


if __name__ == "__main__":
    sys.exit(main())
