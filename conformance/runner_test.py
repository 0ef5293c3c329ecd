"""The runner itself, on stand-ins for the suites' programs that end in every possible way."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

from runner import piglit
from runner.model import Evidence

STAND_IN = r"""#!/bin/bash
record() { echo "{\"results\": {\"$1\": \"$2\"}}" >"$CL_CONFORMANCE_RESULTS_FILENAME"; }
echo "$1" >>"$(dirname "$0")/calls"
case $1 in
-h) printf 'Test names:\n'; printf '\t%s\n' good bad old quitter crasher sleeper ;;
--list) [[ -e $(dirname "$0")/current ]] && printf '\t%s\n' good newer ;;
good | newer) printf 'Skipping one case.\nThe next.\n%s passed\n' $1; record $1 pass ;;
bad) printf '<\033wrong>'; record $1 fail; exit 1 ;;
old) ;;
quitter) echo "No such extension. Skipping test."; record $1 pass ;;
crasher) kill -SEGV $$ ;;
sleeper) sleep 100 ;;
esac
"""
# Each platform answers with what the file of its name holds, and fails without one.
CLSMITH_STAND_INS = {
    "CLSmith": "",
    "cl_launcher": '[[ $OCL_ICD_VENDORS = pocl.icd ]] && who=pocl; cat "$HERE/${who:-taiga}.says"',
    "oclgrind": 'cat "$HERE/oclgrind.says"',
    **dict.fromkeys(["CLSmith.h", "safe_math_macros.h", "cl_safe_math_macros.h"], ""),
}


class Runner(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        program = self.folder / "api/test_api"
        program.parent.mkdir()
        program.write_text(STAND_IN)
        program.chmod(0o755)
        (self.folder / "expected").write_text("version 1\n")

    def run_runner(self, words, status):
        process = subprocess.run(
            [
                Path(__file__).resolve().with_name("run"),
                "--build",
                os.environ["TAIGA_BUILD_DIR"],
                *"--khronos . --journal journal --expected expected".split(),
                *words.split(),
            ],
            cwd=self.folder,
            capture_output=True,
            text=True,
        )
        self.assertEqual(process.returncode, status, process.stdout + process.stderr)
        return process.stdout + process.stderr

    def test_each_ending_is_told_apart(self):
        self.run_runner("khronos/api --timeout 3 --json out.json --junit out.xml", 1)
        tests = json.loads((self.folder / "out.json").read_text())["tests"]
        self.assertEqual(
            [test["status"] for test in tests], ["pass", "fail", "skip", "skip", "crash", "timeout"]
        )
        failures = ElementTree.parse(self.folder / "out.xml").findall(".//failure")
        self.assertEqual(len(failures), 5)
        self.assertIn("<?wrong>", failures[0].text)

    def test_differences_count_in_both_directions(self):
        (self.folder / "expected").write_text(
            "version 1\n[fail under 1.1] Known.\nkhronos/api/bad\nkhronos/api/good\n",
            encoding="utf-8-sig",
            newline="\r\n",
        )
        self.run_runner("khronos/api/bad", 0)
        self.run_runner("khronos/api/bad --cl-version 1.2", 1)
        self.assertIn("pass, expected fail", self.run_runner("khronos/api/go*", 1))

    def test_patterns_and_conditions_choose_the_expected_outcome(self):
        (self.folder / "expected").write_text(
            "version 1\n[fail under cedar, one card] All.\nkhronos/api/*d\n"
            "[pass] But this.\nkhronos/api/good\n"
        )
        with mock.patch.dict(os.environ, TAIGA_CHIP="Cedar"):
            self.run_runner("khronos/api/bad khronos/api/good", 0)
            os.environ["TAIGA_DEVICES"] = "2"
            self.run_runner("khronos/api/bad", 1)
        self.run_runner("khronos/api/bad", 1)

    def test_the_current_suite_lists_its_own_tests(self):
        (self.folder / "api/current").touch()
        names = self.run_runner("khronos/api --list", 0).split()
        self.assertEqual(names, ["khronos/api/good", "khronos/api/newer"])
        self.assertIn("test_c11_atomics is missing", self.run_runner("khronos/c11_atomics", 2))

    def test_a_conversion_that_launches_nothing_is_skipped(self):
        (self.folder / "api/current").touch()
        (self.folder / "api").rename(self.folder / "conversions")
        (self.folder / "conversions/test_api").rename(self.folder / "conversions/test_conversions")
        self.assertIn("skip, expected pass", self.run_runner("khronos/conversions/good", 1))

    def test_an_exhaustive_run_repeats_image_programs_with_other_options(self):
        (self.folder / "images").mkdir()
        (self.folder / "api").rename(self.folder / "images/clCopyImage")
        folder = self.folder / "images/clCopyImage"
        (folder / "test_api").rename(folder / "test_cl_copy_images")
        self.assertIn("no test matches", self.run_runner("khronos/images_copy_max", 2))
        self.run_runner("khronos/images_copy*/good --exhaustive", 1)
        calls = set((folder / "calls").read_text().split())
        self.assertLessEqual({"good", "small_images", "max_images"}, calls)

    def test_resume_repeats_nothing_and_forgets_nothing(self):
        self.run_runner("khronos/api/bad", 1)
        with open(self.folder / "journal", "a") as journal:
            journal.write('{"name": "khronos/api/go')
        self.assertIn("1 of 2", self.run_runner("khronos/api/bad khronos/api/good --resume", 1))
        self.assertEqual(
            (self.folder / "api/calls").read_text().split(),
            ["--list", "-h", "bad", "--list", "-h", "good"],
        )
        self.assertIn("other settings", self.run_runner("khronos/api --resume --cl-version 1.2", 2))

    def test_mistakes_are_named(self):
        self.assertIn("no test matches 'pigglit'", self.run_runner("pigglit", 2))
        self.assertIn("test_basic is missing", self.run_runner("khronos/basic", 2))
        (self.folder / "expected").write_text("version 1\ncases/x\n")
        self.assertIn("expected:2:", self.run_runner("cases", 2))

    def test_a_clsmith_program_passes_only_if_a_peer_agrees(self):
        for name, script in CLSMITH_STAND_INS.items():
            (self.folder / name).write_text(f"#!/bin/bash\n{script}\n")
            (self.folder / name).chmod(0o755)
        variables = {"HERE": str(self.folder), "PATH": f"{self.folder}:{os.environ['PATH']}"}
        self.enterContext(mock.patch.dict(os.environ, variables))

        def expect(status, **answers):
            for stale in self.folder.glob("*.says"):
                stale.unlink()
            for platform, answer in answers.items():
                (self.folder / f"{platform}.says").write_text(answer)
            with self.subTest(**answers):
                self.run_runner("clsmith --clsmith . --seeds 0-0", status)

        expect(0, taiga="1", pocl="1")
        expect(0, taiga="1,1", pocl="2,2", oclgrind="1,0")
        expect(1, taiga="1,1", pocl="2,2", oclgrind="1,2")
        expect(1, taiga="1,1", pocl="1,2", oclgrind="1,0")
        expect(1, taiga="1", pocl="2")
        expect(1, taiga="1")
        expect(1, pocl="1")

    def test_piglit_verdicts(self):
        def status(result, *subtests):
            log = "".join(f'PIGLIT: {{"subtest": {{"a "b"" : "{s}"}}}}\n' for s in subtests)
            log += f'PIGLIT: {{"result": "{result}" }}\n' if result else ""
            return piglit.judge(Evidence(0, log, self.folder, 0)).status

        self.assertEqual(
            [
                status("pass", "pass", "skip"),
                status("pass", "skip"),
                status("pass", "fail"),
                status("warn"),
                status(None),
            ],
            ["pass", "skip", "fail", "fail", "fail"],
        )


if __name__ == "__main__":
    unittest.main()
