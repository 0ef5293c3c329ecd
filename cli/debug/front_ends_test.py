"""The debugger's prompt on a pseudo-terminal, and its adapter for editors."""

import json
import os
import pty
import re
import select
import subprocess
import sys
import unittest

from testing.command import TAIGA, CommandTest

KERNEL = """typedef struct { int low, high; } Pair;
int square(int v) {
  return v * v;
}
kernel void k(global int* out, int trips) {
  int id = get_global_id(0);
  Pair pair = {id, id + 1};
  for (int i = 0; i != trips; i += 2)
    pair.low += square(pair.high);
  out[id] = pair.low;
}
"""
APPLICATION = """
import sys, numpy as np, pyopencl as cl, pyopencl.array as array
queue = cl.CommandQueue(cl.create_some_context(False))
out = array.to_device(queue, np.zeros(128, np.int32))
program = cl.Program(queue.context, open("k.cl").read()).build()
program.k(queue, (128,), (64,), out.data, np.int32(sys.argv[1]))
print("result", out.get()[3])
"""
PROMPT = r"\(taiga\) "


class FrontEndTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("k.cl", KERNEL)
        self.write("app.py", APPLICATION)


class Terminal(FrontEndTest):
    def start(self, trips):
        self.process, self.terminal = pty.fork()
        if self.process == 0:
            os.chdir(self.folder)
            words = ["taiga", "run", "--debug", "--", sys.executable, "app.py", str(trips)]
            os.execve(TAIGA, words, {**self.environment, "TERM": "xterm"})
        self.addCleanup(os.close, self.terminal)
        return self.read_until(PROMPT)

    def read_until(self, pattern):
        text = ""
        while not re.search(pattern, text):
            self.assertTrue(select.select([self.terminal], [], [], 120)[0], text)
            try:
                text += os.read(self.terminal, 4096).decode()
            except OSError:
                self.fail(f"it ended with status {self.status()} after {text!r}")
        return text

    def type(self, keys, answer):
        os.write(self.terminal, keys.encode())
        return self.read_until(f"(?s){answer}")

    def status(self):
        return os.waitstatus_to_exitcode(os.waitpid(self.process, 0)[1])

    def test_commands_with_editing_and_history(self):
        self.assertIn("int id = get_global_id(0);", self.start(4))
        self.type("break 10 if id == 3\n", "Breakpoint 1 at .*" + PROMPT)
        self.type("run\n", "Breakpoint 1, k .*" + PROMPT)
        self.type("print pair\n", r"\$1 = \{low = 35, high = 4\}.*" + PROMPT)
        self.type("\x1b[A.high\n", r"\$2 = 4\r\n.*" + PROMPT)
        self.type("rint id\x01p\n", r"\$3 = 3\r\n.*" + PROMPT)
        self.type("continue\n", "result 35")
        self.assertEqual(self.status(), 0)

    def test_ctrl_c_stops_an_endless_kernel_and_quit_ends_the_application(self):
        self.start(1)
        self.type("continue\n", "Continuing")
        self.type("\x03", "Kernel interrupted.*" + PROMPT)
        self.type("print get_global_size(0)\n", r"\$1 = 128.*" + PROMPT)
        os.write(self.terminal, b"quit\n")
        self.assertEqual(self.status(), 0)

    def test_the_applications_own_cache_does_not_hide_the_variables(self):
        self.environment.pop("PYOPENCL_NO_CACHE", None)
        application = f"-- {sys.executable} app.py 2"
        self.taiga(f"run {application}")
        self.assertIn("$1 = 2\n", self.taiga(f"run --debug {application}", input="p trips\n"))

    def test_commands_can_come_through_a_pipe(self):
        output = self.taiga(
            "exec k.cl --debug --global 4 out=int[4] trips=2", input="b 10\nc\np pair\n"
        )
        self.assertIn("$1 = {low = 1, high = 1}\n", output)
        self.assertIn("out[0] = 1 5 11 19\n", output)


class Editor(FrontEndTest):
    def setUp(self):
        super().setUp()
        self.adapter = self.enterContext(
            subprocess.Popen(
                [TAIGA, "dap"], env=self.environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE
            )
        )
        self.events = []
        self.assertTrue(self.ask("initialize", adapterID="taiga")["supportsStepBack"])

    def receive(self):
        length = int(self.adapter.stdout.readline().split()[1])
        self.adapter.stdout.readline()
        return json.loads(self.adapter.stdout.read(length))

    def exchange(self, body):
        self.adapter.stdin.write(f"Content-Length: {len(body)}\r\n\r\n{body}".encode())
        self.adapter.stdin.flush()
        while (message := self.receive())["type"] == "event":
            self.events.append(message)
        return message

    def ask(self, command, succeeds=True, **arguments):
        request = {"seq": 1, "type": "request", "command": command, "arguments": arguments}
        message = self.exchange(json.dumps(request))
        self.assertEqual((message["command"], message["success"]), (command, succeeds), message)
        return message["body" if succeeds else "message"]

    def wait_for(self, name):
        while not (found := [event for event in self.events if event["event"] == name]):
            self.events.append(self.receive())
        self.events.remove(found[0])
        return found[0]["body"]

    def stopped(self, reason):
        stop = self.wait_for("stopped")
        self.assertEqual(stop["reason"], reason)
        return self.ask("stackTrace", threadId=stop["threadId"])["stackFrames"]

    def children(self, parent):
        variables = self.ask("variables", variablesReference=parent["variablesReference"])
        return {each["name"]: each for each in variables["variables"]}

    def launch(self, trips):
        self.ask(
            "launch", program=sys.executable, args=["app.py", str(trips)], cwd=str(self.folder)
        )
        self.ask("configurationDone")

    def test_a_session_forwards_and_backwards(self):
        path = str(self.folder / "k.cl")
        self.ask(
            "setBreakpoints",
            source={"path": path},
            breakpoints=[{"line": 3, "condition": "v == 70"}],
        )
        self.launch(2)
        inner, outer = self.stopped("breakpoint")
        self.assertEqual(
            (inner["name"], inner["source"]["path"], outer["line"]), ("square", path, 9)
        )
        locals_ = self.ask("scopes", frameId=outer["id"])["scopes"][0]
        pair = self.children(locals_)["pair"]
        self.assertEqual(self.children(pair)["low"]["value"], "69")
        self.assertEqual(
            self.ask("evaluate", expression="v + 1", frameId=inner["id"])["result"], "71"
        )
        self.assertIn("No symbol", self.ask("evaluate", False, expression="w", frameId=inner["id"]))
        self.assertIn(
            "lanes 0-63", self.ask("evaluate", expression="info mask", context="repl")["result"]
        )

        watched = self.ask(
            "dataBreakpointInfo", variablesReference=pair["variablesReference"], name="low"
        )
        self.ask("setDataBreakpoints", breakpoints=[{"dataId": watched["dataId"]}])
        self.ask("reverseContinue", threadId=1)
        self.assertEqual(self.stopped("data breakpoint")[0]["line"], 7)
        self.ask("stepBack", threadId=1)
        self.stopped("step")
        self.ask("setDataBreakpoints", breakpoints=[])
        self.ask("setBreakpoints", source={"path": path}, breakpoints=[])
        self.ask("continue", threadId=1)
        self.assertEqual(self.wait_for("exited"), {"exitCode": 0})
        printed = "".join(
            each["body"]["output"] for each in self.events if each["event"] == "output"
        )
        self.assertIn("result 19", printed)

    def test_pause_and_disconnect(self):
        self.assertIn("no kernel is stopped", self.ask("stackTrace", False, threadId=1))
        self.ask("pause", threadId=1)
        self.launch(1)
        self.stopped("entry")
        self.ask("continue", threadId=1)
        self.ask("pause", threadId=1)
        self.stopped("pause")
        self.ask("disconnect")
        self.assertEqual(self.adapter.wait(), 0)

    def test_a_malformed_launch_is_refused(self):
        self.assertIn('needs "program"', self.ask("launch", False))
        self.assertIn("malformed", self.ask("launch", False, program=3))

    def test_an_odd_request_number_does_not_end_the_application(self):
        self.ask("pause", threadId=1)
        self.launch(2)
        self.stopped("entry")
        for number in 2**40, "one":
            response = self.exchange(json.dumps({"seq": number, "command": "threads"}))
            self.assertEqual(response["request_seq"], number)
        self.ask("continue", threadId=1)
        self.assertEqual(self.wait_for("exited"), {"exitCode": 0})

    def test_deep_nesting_is_ignored(self):
        nested = "[" * 500_000 + "]" * 500_000
        response = self.exchange(f'{{"command": "threads", "arguments": {nested}}}')
        self.assertTrue(response["success"])

    def test_a_broken_header_is_named(self):
        causes = {
            "Content-Length: two\r\n\r\n{}": "Content-Length is not a number",
            "Content-Length: 16777217\r\n\r\n{}": "longer than 16 MiB",
            "Content-Type: json\r\n\r\n{}": "has no Content-Length",
            "Content-Length: 2\n\n{}" * 200: "does not end in CR LF CR LF",
        }
        for text, cause in causes.items():
            self.assertIn(cause, self.taiga("dap", input=text, status=1))


if __name__ == "__main__":
    unittest.main()
