"""taiga compare and taiga sweep, as users type them."""

import csv
import json
import os
import shlex
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

TAIGA = str(Path(os.environ["TAIGA_BUILD_DIR"]) / "bin/taiga")
STORED = Path(__file__).resolve().parents[1] / "tools/profiler/stored/profile-1.json"
SOURCE = """kernel void copy(global float* out, global const float* in) {
  out[get_global_id(0)] = in[STRIDE * get_global_id(0)];
}"""
LAUNCH = "exec k.cl --global 16384 --local 64 out=float[16384] in=float[300000]"
# Counts its runs, and fails or hangs on a chip that it is told to.
APPLICATION = f"""echo run >> runs
grep -q "compute_units.: $(cat fail-on)," "$TAIGA_CHIP" && exit 3
grep -q "compute_units.: $(cat hang-on)," "$TAIGA_CHIP" && exec sleep 60
exec {TAIGA} {LAUNCH} -D STRIDE=1
"""


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name, text in {"k.cl": SOURCE, "app": APPLICATION, "fail-on": "", "hang-on": "",
                           "runs": ""}.items():
            (self.folder / name).write_text(text)

    def taiga(self, line, status=0, **environment):
        done = subprocess.run([TAIGA, *shlex.split(line)], cwd=self.folder, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                              env=os.environ | environment)
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout

    def time_of(self, options, name="p"):
        self.taiga(f"{LAUNCH} {options} --profile {name}")
        profile = json.loads((self.folder / name / "profile.json").read_text())
        return profile["kernels"][0]["time_ms"]


class Compare(Case):
    def test_a_regression_is_named_and_fails(self):
        fast, slow = self.time_of("-D STRIDE=1", "a"), self.time_of("-D STRIDE=17", "b")
        printed = self.taiga("compare a b/profile.json --html c.html", 1)
        percent = 100 * (slow / fast - 1)
        self.assertRegex(printed, rf"copy +{fast:.4g} +{slow:.4g} +\+{percent:.1f}%")
        self.assertRegex(printed, r"FetchSize +64 +1024 ")
        self.assertRegex(printed, r"strided-read at k.cl:2 +- +[\d.]+ +new")
        self.assertIn("Slower by over 2%: copy", printed)
        self.assertIn("strided-read at k.cl:2", (self.folder / "c.html").read_text())
        self.assertRegex(self.taiga("compare b a"), "strided-read.* gone")
        self.assertRegex(self.taiga("compare a a --threshold 0"), "copy.* same")
        self.taiga("compare a b --threshold 10000")

    def test_a_changed_chip_is_shown(self):
        self.time_of("-D STRIDE=1", "a")
        self.time_of("-D STRIDE=1 --set l1_bytes=4096", "b")
        self.assertRegex(self.taiga("compare a b"), "l1_bytes +8192 +4096")

    def test_a_profile_of_version_1_opens(self):
        stored = json.loads(STORED.read_text())
        self.time_of("-D STRIDE=1")
        printed = self.taiga(f"compare {STORED} p --threshold 1000")
        self.assertRegex(printed, rf"copy +{stored['kernels'][0]['time_ms']:.4g} ")
        self.assertRegex(printed, "strided-read at copy.cl:2 .* gone")

        def paths(value, path=""):
            if isinstance(value, list):
                return set().union(*(paths(each, path) for each in value))
            items = value.items() if isinstance(value, dict) else ()
            return {path}.union(*(paths(each, f"{path}/{key}") for key, each in items))
        self.time_of("-D STRIDE=17")
        today = json.loads((self.folder / "p/profile.json").read_text())
        self.assertEqual(paths(stored) - paths(today), set())

    def test_users_text_stays_text(self):
        (self.folder / "a.json").write_text(
            "\ufeff" + STORED.read_text().replace('"copy"', r'"<img>\u001b"').replace("\n", "\r\n"))
        self.assertNotIn("\x1b", self.taiga("compare a.json a.json --html c.html"))
        self.assertNotIn("<img", (self.folder / "c.html").read_text())

    def test_what_is_no_profile_is_refused(self):
        text = STORED.read_text()
        for content, cause in ((text[:900], "not a whole profile"),
                               ("[" * 9999 + "]" * 9999, "not"),
                               (text.replace('"version":1', '"version":2'), "later version"),
                               (text.replace('"version":1', '"version":1e39'), "whole number"),
                               (text.replace('"id":', '"id":-1,"was":'), "-1 is not a whole"),
                               (text.replace('"time_ms"', '"time"'), "time_ms")):
            (self.folder / "bad.json").write_text(content)
            self.assertRegex(self.taiga(f"compare {STORED} bad.json", 2), f"bad.json: .*{cause}")
        self.assertIn("holds no profile.json", self.taiga(f"compare . {STORED}", 2))


class Sweep(Case):
    def rows(self, folder="out"):
        with open(self.folder / folder / "results.csv", newline="") as file:
            return list(csv.DictReader(file))

    def runs(self):
        return len((self.folder / "runs").read_text().split())

    def test_each_point_has_the_time_of_its_own_run(self):
        self.taiga("sweep --vary chip=cypress,redwood --vary memory_mhz=300,1200 --set launch_us=1 "
                   "-o out -- sh app")
        rows = self.rows()
        self.assertEqual([(row["chip"], row["memory_mhz"], row["kernel"]) for row in rows],
                         [(chip, mhz, "copy") for chip in ("cypress", "redwood")
                          for mhz in ("300", "1200")])
        for row in rows:
            alone = self.time_of(f"-D STRIDE=1 --chip {row['chip']} --set launch_us=1 "
                                 f"--set memory_mhz={row['memory_mhz']}")
            self.assertAlmostEqual(float(row["time_ms"]) / alone, 1)
        self.assertEqual((self.folder / "out/results.html").read_text().count("<circle"), 8)

    def test_failed_points_are_marked_and_tried_again(self):
        line = "sweep --vary compute_units=0,2,3,=<b> -o out -- sh app"
        (self.folder / "fail-on").write_text("2")
        self.assertIn("3 of 4 points failed", self.taiga(line, 1))
        rows = self.rows()
        self.assertEqual([row["status"] for row in rows], ["failed", "failed", "ok", "failed"])
        self.assertIn("compute_units", rows[0]["error"])
        self.assertEqual((rows[1]["error"], rows[1]["time_ms"]), ("exit status 3", ""))
        self.assertEqual(rows[3]["compute_units"], "'=<b>")
        self.assertNotIn("<b><", (self.folder / "out/results.html").read_text())
        (self.folder / "fail-on").write_text("")
        self.taiga(line, 1)
        self.assertEqual((self.rows()[1]["status"], self.runs()), ("ok", 3))
        self.assertIn("launched no kernel", self.taiga("sweep --vary l1_latency=1 -o o -- true", 1))

    def test_a_killed_sweep_resumes(self):
        line = "sweep --vary compute_units=1,2,3,4 --jobs 1 -o out -- sh app"
        (self.folder / "hang-on").write_text("3")
        with subprocess.Popen([TAIGA, *line.split()], cwd=self.folder, text=True,
                              stderr=subprocess.PIPE) as sweep:
            self.assertIn("[1/4]", sweep.stderr.readline())
            self.assertIn("[2/4]", sweep.stderr.readline())
            sweep.send_signal(signal.SIGKILL)
            sweep.communicate(timeout=30)  # Its children hold the pipe open while they live.
        (self.folder / "hang-on").write_text("")
        printed = self.taiga(line)
        self.assertIn("2 of 4 points are done already", printed)
        self.assertNotIn("compute_units=2", printed)
        self.taiga(line.replace("-o out", "-o whole"))
        self.assertEqual(self.rows(), self.rows("whole"))

    def test_another_command_or_setting_is_another_point(self):
        for more in "-- sh app", "-- sh app", "-- sh ./app", "--timing-sample 5 -- sh app":
            self.taiga(f"sweep --vary l1_latency=1 -o out {more}")
        self.assertEqual(self.runs(), 3)

    def test_a_job_array_gives_the_same_table(self):
        # In place of a cluster: runs the array's tasks one after another.
        (self.folder / "sbatch").write_text("""#!/bin/sh
            while case $1 in --array=1-*) last=${1#*1-};; --*) ;; *) false;; esac; do shift; done
            for task in $(seq "$last"); do SLURM_ARRAY_TASK_ID=$task sh "$@"; done""")
        (self.folder / "sbatch").chmod(0o755)
        line = "sweep --vary compute_units=1,2,3 {} -- sh -c '. ./app' 'a $b'"
        self.taiga(line.format("--slurm -o 'a cluster'"), PATH=f"{self.folder}:/usr/bin:/bin")
        self.taiga(line.format("-o out"))
        self.assertEqual(self.rows("a cluster"), self.rows())
        self.assertIn("cannot run sbatch", self.taiga(line.format("--slurm -o x"), 2, PATH="/none"))

    def test_a_bad_grid_is_refused_before_anything_runs(self):
        many = ",".join(map(str, range(400)))
        for grid, cause in (("compute_unit=1", "nearest"), ("l1_bytes", "KEY=A,B"),
                            ("l1_bytes=", "no values"), ("l1_bytes=512,512", "twice"),
                            ("l1_latency=1 --vary l1_latency=2", "twice"),
                            (f"l1_latency={many} --vary l2_latency={many}", "at most")):
            self.assertIn(cause, self.taiga(f"sweep --vary {grid} -o out -- sh app", 2))
        self.assertEqual(self.runs(), 0)


if __name__ == "__main__":
    unittest.main()
