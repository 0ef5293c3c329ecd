"""Runs tests, each in a process and a folder of its own, and keeps a journal of the outcomes."""

import json
import os
import signal
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Generator

from .model import Evidence, Outcome, Test, UserError, Verdict

KEPT_LOG = 6000  # Characters.


class Executor:
    def __init__(self, environment: dict[str, str], timeout: float, jobs: int) -> None:
        self.environment = environment
        self.timeout = timeout
        self.jobs = jobs
        self.running: set[int] = set()

    def run_all(self, tests: list[Test]) -> Generator[Outcome, None, None]:
        pool = ThreadPoolExecutor(self.jobs)
        try:
            for future in as_completed([pool.submit(self.run, test) for test in tests]):
                yield future.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            for group in list(self.running):
                self.kill(group)

    def run(self, test: Test) -> Outcome:
        with tempfile.TemporaryDirectory(prefix="taiga-test-") as name:
            folder = Path(name)
            for entry in test.data.iterdir() if test.data else ():
                if entry.is_dir():
                    (folder / entry.name).symlink_to(entry)
            start = time.monotonic()
            status = self.run_process(test, folder)
            seconds = round(time.monotonic() - start, 3)
            log = (folder / "log").read_text(errors="replace")
            if status is None:
                verdict = Verdict("timeout")
            elif status < 0:
                verdict, log = Verdict("crash"), f"{log}\n{signal.strsignal(-status)}"
            else:
                launches = (folder / "launches").read_bytes().count(b"\n")
                verdict = test.judge(Evidence(status, log, folder, launches))
                log += f"\n(exit status {status}, after {launches} launches on Taiga)"
        kept = "" if verdict.status == "pass" else log[-KEPT_LOG:]
        return Outcome(test.name, test.suite, verdict.status, seconds, dict(verdict.subtests), kept)

    def run_process(self, test: Test, folder: Path) -> int | None:
        (folder / "launches").touch()
        environment = {
            **self.environment,
            **test.environment,
            **{variable: str(folder / name) for variable, name in test.files.items()},
            "TAIGA_LOG_LAUNCHES": str(folder / "launches"),
        }
        with open(folder / "log", "wb") as log:
            process = subprocess.Popen(
                test.command,
                cwd=folder,
                env=environment,
                stdout=log,
                stdin=subprocess.DEVNULL,
                stderr=log,
                process_group=0,
            )
        self.running.add(process.pid)
        try:
            return process.wait(self.timeout)
        except subprocess.TimeoutExpired:
            self.kill(process.pid)
            process.wait()
            return None
        finally:
            self.running.discard(process.pid)

    @staticmethod
    def kill(group: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(group, signal.SIGKILL)


class Journal:
    """A line of JSON for the run's settings, then one for each outcome as it arrives."""

    def __init__(self, path: Path, settings: dict[str, str], resume: bool) -> None:
        self.path = path
        self.outcomes: dict[str, Outcome] = {}
        heading = json.dumps({"version": 1, "settings": settings}, sort_keys=True)
        lines = [heading]
        if resume and path.exists():
            lines = path.read_text().split("\n")[:-1]  # An interrupted run may leave half a line.
            if lines[:1] != [heading]:
                raise UserError(f"{path} is of a run with other settings, and cannot be resumed")
        try:
            for outcome in (Outcome(**json.loads(line)) for line in lines[1:]):
                self.outcomes[outcome.name] = outcome
        except (ValueError, TypeError) as error:
            raise UserError(f"{path} is damaged ({error}); run without --resume") from error
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{line}\n" for line in lines))

    def add(self, outcome: Outcome) -> None:
        self.outcomes[outcome.name] = outcome
        with self.path.open("a") as file:
            file.write(json.dumps(asdict(outcome)) + "\n")
