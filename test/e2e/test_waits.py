"""Every wait ends: on pipes that nobody writes to, readers that are stuck, and a system that is
short of descriptors, processes or memory."""

import json
import os
import pty
import resource
import signal
import socket
import subprocess
import time
import unittest

from harness import (
    HUNG_S,
    NEEDS_FULL_BUILD,
    SANITIZED,
    CrewTest,
    longer_and_longer,
    say,
    shell,
    wait_for,
)
from test_run import CrewCase, task, task_of
from tooling import ROOT_ONLY, ToolTest, is_alive, together

LONG = "y" * 300_000  # More than a pipe or a terminal holds.


def limited(**limits):
    """Popen's arguments for these (soft, hard) limits, named without RLIMIT_."""

    def apply():
        for name, values in limits.items():
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), values)

    return {"preexec_fn": apply}


def runs(command):
    """A route that has the command run, and then answers with its result."""

    def reply(request):
        results = request.said("result")
        return say(results[0]) if results else shell(command)

    return reply


class WaitTest(CrewTest):
    def unread(self, opener=os.pipe):
        """The writing end of a pipe or terminal that nobody reads."""
        ends = opener()
        for end in ends:
            self.addCleanup(os.close, end)
        return ends[1]

    def saved(self):
        return (self.sessions / "s.json").exists()


class SilentFiles(WaitTest):
    def setUp(self):
        super().setUp()
        self.serve(say("Hi."))
        os.mkfifo(self.work / "fifo")

    def assert_times_out(self, *args):
        outcome = self.crew("--timeout", 0.2, *args)
        self.assertEqual((outcome.status, self.requests), (1, []), outcome)
        self.assertIn("timed out (--timeout is 0.2 s)", outcome.stdout + outcome.stderr)

    def test_the_engines_files(self):
        for option in ("--key-file", "--system"):
            with self.subTest(option):
                self.assert_times_out(option, "fifo", "", "Go.")

    def test_a_transcript(self):
        self.sessions.mkdir(parents=True)
        os.mkfifo(self.sessions / "s.json")
        self.assert_times_out("s", "Go.")

    def test_a_lock(self):
        self.sessions.mkdir(parents=True)
        os.mkfifo(self.sessions / "s.lock")
        self.failed_turn("store", "s.lock in", session="s")
        self.assertEqual(self.requests, [])

    @NEEDS_FULL_BUILD
    def test_the_other_files(self):
        os.mkfifo(self.work / "crew.jsonc")
        for args in (
            ["--tool", "fifo", "", "Go."],
            ["--mcp-config", "fifo", "", "Go."],
            ["ask", "--question-file", "fifo"],
            ["run", "-i", "topic=@fifo"],
            ["run"],
        ):
            with self.subTest(args):
                self.assert_times_out(*args)


class StuckReaders(WaitTest):
    def test_a_signal_ends_the_wait(self):
        self.serve(say(LONG))
        child = self.start("s", "Go.", stdout=self.unread())
        wait_for(self.saved)
        child.terminate()
        outcome = self.finish(child)
        self.assertEqual(outcome.status, 128 + signal.SIGTERM)
        self.assertIn("reader of standard output: interrupted by SIGTERM", outcome.stderr)

    def test_the_deadline_ends_it(self):
        self.serve(say(LONG))
        for opener in (os.pipe, pty.openpty):
            with self.subTest(opener.__name__):
                for seconds in longer_and_longer(2):
                    args = ("--timeout", seconds, "--exit-zero", "--", "s", "Go.")
                    outcome = self.crew(*args, stdout=self.unread(opener))
                    if "standard output" in outcome.stderr:
                        break
                self.assertEqual(outcome.status, 1)
                self.assertIn(
                    f"standard output: timed out (--timeout is {seconds} s)", outcome.stderr
                )

    def test_both_streams_in_one_pipe(self):
        self.serve(say(LONG))
        stuck = self.unread()
        self.assertEqual(
            self.crew("--timeout", 1, "s", "Go.", stdout=stuck, stderr=stuck).status, 1
        )

    def test_a_stuck_standard_error_does_not_cost_the_envelope(self):
        self.serve(shell(f": {LONG}"), say("Done."))
        self.failed_turn("timeout", "--timeout", "--verbose", "--timeout", 1, stderr=self.unread())

    def test_no_call_runs_while_the_trace_is_stuck(self):
        os.mkfifo(self.work / "fifo")
        self.addCleanup(os.close, os.open(self.work / "fifo", os.O_RDWR))
        self.serve(shell(f"touch ran # {LONG}"))
        for seconds in longer_and_longer(1):
            envelope = self.failed_turn("timeout", "", "--trace", "fifo", "--timeout", seconds)
            if "the trace" in envelope["result"]:
                break
        self.assertIn("the trace", envelope["result"])
        self.assertFalse((self.work / "ran").exists())

    def test_a_late_reader_gets_it_all(self):
        self.serve(say(LONG))
        child = self.start("s", "Go.")
        wait_for(self.saved)
        self.assertEqual(self.finish(child).result, LONG)


class Unwritable(WaitTest):
    def assert_told(self, *args):
        reader, broken = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, broken)
        with open("/dev/full", "w") as full:
            for stdout, cause in ((full, "no space left on device"), (broken, "broken pipe")):
                outcome = self.crew(*args, stdout=stdout, input="Go.\n")
                self.assertEqual(outcome.status, 1, outcome)
                self.assertEqual(
                    outcome.stderr, f"crew: cannot write to standard output: {cause}\n"
                )

    def test_the_engines_output(self):
        self.serve(say("Hi."))
        for args in (["", "Go."], ["--exit-zero", "", "Go."], ["engine"], ["version"]):
            with self.subTest(args):
                self.assert_told(*args)

    @NEEDS_FULL_BUILD
    def test_each_verbs_output(self):
        self.serve(say("Hi."))
        self.assertEqual(self.crew("new", ".").status, 0)
        self.write("rows", "{}\n{}\n")
        for args in ("ask Go.", "chat", "run", "run --each rows", "check", "doctor", "help"):
            with self.subTest(args):
                self.assert_told(*args.split())

    def test_no_request_is_made_without_its_line_in_the_trace(self):
        self.serve(say("Hi."))
        self.failed_turn("store", "the trace: no space left", "--trace", "/dev/full")
        self.assertEqual(self.requests, [])


class Lateness(ToolTest):
    def test_a_command_that_ended_while_we_were_stopped_has_not_timed_out(self):
        self.serve(runs("echo $$ >pid; until [ -e go ]; do sleep 0.01; done; seq 9000 | tail -1"))
        child = self.start("--tool-timeout", 3, "", "Go.")
        [pid] = self.pids_in("pid")
        child.send_signal(signal.SIGSTOP)
        self.write("go", "")
        time.sleep(3)
        wait_for(lambda: not is_alive(pid), "the command's end")
        child.send_signal(signal.SIGCONT)
        self.assertEqual(self.finish(child).result, "9000")

    @unittest.skipIf(SANITIZED, "the sanitizer needs descriptors of its own")
    def test_a_poll_that_fails_ends_the_turn(self):
        self.serve(say("Late.", delay_s=60))
        child = self.start("--no-save", "", "Go.")
        wait_for(lambda: self.requests)
        resource.prlimit(child.pid, resource.RLIMIT_NOFILE, (0, 0))
        child.send_signal(signal.SIGSTOP)  # So that it polls anew.
        os.waitpid(child.pid, os.WUNTRACED)
        child.send_signal(signal.SIGCONT)
        envelope = self.finish(child).envelope
        self.assertEqual(envelope["error"], "limit")
        self.assertIn("cannot wait: invalid argument", envelope["result"])


@NEEDS_FULL_BUILD
class RowsTest(CrewCase):
    def rows(self, count, *tasks, **keys):
        self.project(*(tasks or [task("{n}", tools=["run_shell"])]), **keys)
        self.write("rows", "".join(json.dumps({"n": n}) + "\n" for n in range(count)))

    def results(self, outcome):
        self.assertEqual((outcome.status, outcome.stderr), (0, ""), outcome)
        return [json.loads(line)["result"] for line in outcome.stdout.splitlines()]

    def run_rows(self, *options, **more):
        return self.results(self.crew("run", "--each", "rows", *options, **more))


class Rows(RowsTest):
    def test_a_slow_reader_holds_up_no_other_row(self):
        def reply(request):
            if task_of(request) != "0":
                return runs("touch started$$; until [ -e go ]; do sleep 0.01; done; echo ok")(
                    request
                )
            wait_for(lambda: len(list(self.work.glob("started*"))) == 2)
            return say(LONG)

        self.rows(3)
        self.serve(reply)
        child = self.start("run", "--each", "rows")
        child.stdout.peek(1)  # The first row's envelope has begun, and cannot end.
        self.write("go", "")
        wait_for(lambda: len(self.requests) == 5, "the other rows' results")
        printed = child.stdout.read().decode()
        results = [json.loads(line)["result"] for line in printed.splitlines()]
        self.assertEqual((results, child.wait()), ([LONG, "ok", "ok"], 0))

    def test_a_trace_in_the_same_pipe_tears_no_line(self):
        self.rows(20, task("{n}"))
        self.serve(say("y" * 100_000))
        child = self.start("run", "--each", "rows", "--trace", "/dev/stdout")
        wait_for(lambda: len(self.requests) >= 8)
        lines = [json.loads(line) for line in self.finish(child).stdout.splitlines()]
        self.assertEqual([line["row"] for line in lines if "event" not in line], [*range(1, 21)])

    def test_a_line_that_fits_goes_in_one_write_as_shards_share_a_pipe(self):
        self.rows(5, task("{n}"))
        self.serve(say("y" * 5_000))
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)  # It keeps writes apart.
        with ours, theirs:
            child = self.start("run", "--each", "rows", stdout=theirs)
            ours.settimeout(HUNG_S)
            rows = [json.loads(ours.recv(1 << 20))["row"] for _ in range(5)]
        self.assertEqual(self.finish(child).status, 0)
        self.assertEqual(rows, [1, 2, 3, 4, 5])

    def test_what_a_row_left_running_ends_with_that_row(self):
        self.rows(2)
        look = "kill -0 $(cat pid) 2>&- && echo alive || echo gone"
        self.serve(runs(f"{look}; sleep 600 & echo $! >pid"))
        self.write("pid", "99999999")
        self.assertEqual(self.run_rows("-j1"), ["gone", "gone"])

    def test_a_failed_row_counts_its_own_calls(self):
        self.rows(2)
        self.serve(lambda r: {"status": 401} if r.said("result") else shell("true"))
        lines = self.crew("run", "--each", "rows").stdout.splitlines()
        self.assertEqual([line.count("(1 tool call had already run)") for line in lines], [1, 1])


class Shortages(RowsTest):
    def test_rows_queue_for_descriptors(self):
        self.rows(40)
        self.serve(runs("sleep 0.05; echo ok"))
        self.assertEqual(self.run_rows("-j256", **limited(NOFILE=(80, 80))), ["ok"] * 40)

    def test_the_soft_limit_is_raised_for_us_and_not_for_commands(self):
        self.rows(20)
        meet = "touch here$$; until [ $(ls here* | wc -l) = 20 ]; do sleep 0.05; done; ulimit -n"
        self.serve(runs(meet))
        self.assertEqual(self.run_rows("-j20", **limited(NOFILE=(64, 512))), ["64"] * 20)

    def test_idle_connections_to_many_routes_leave_room(self):
        agents = {f"a{i}": {"llm": f"openai/m{i}"} for i in range(30)}
        tasks = [task("{n}", agent=agent) | {"name": agent} for agent in agents]
        self.rows(4, *tasks, agents=agents)
        self.serve(say("ok"))
        self.assertEqual(self.run_rows("--retries", 0, **limited(NOFILE=(64, 64))), ["ok"] * 4)

    @unittest.skipIf(SANITIZED, "the sanitizer needs a vast address space")
    def test_rows_queue_for_memory(self):
        self.rows(100, task("{n}"))
        self.serve(say("ok"))
        self.assertEqual(self.run_rows("-j256", **limited(AS=(48 << 20, 48 << 20))), ["ok"] * 100)


class ShortagesInATurn(ToolTest):
    def test_with_no_room_for_one_command_the_turn_fails(self):
        self.serve(shell("true"), say("All is well."))
        self.failed_turn(
            "limit", "running run_shell: cannot make a pipe", **limited(NOFILE=(10, 10))
        )
        self.assertEqual(len(self.requests), 1)

    def test_background_processes_take_descriptors_and_give_them_back(self):
        for hard, seconds in ((4096, 600), (32, 0.5)):
            with self.subTest(hard):
                replies = [shell(f"sleep {seconds} >&- 2>&- & echo ok # {n}") for n in range(30)]
                results = self.results(replies, **limited(NOFILE=(32, hard)))
                self.assertEqual(results, ["ok\n"] * 30)

    @ROOT_ONLY
    def test_calls_queue_for_processes(self):
        self.become_ordinary()
        user = 100_000 + os.getpid()  # Who has no processes but these.
        self.identity["user"] = user
        subprocess.run(["chown", "-R", str(user), self.home], check=True)
        for _ in range(28):
            other = subprocess.Popen(["sleep", "600"], user=user)
            self.addCleanup(other.wait)
            self.addCleanup(other.kill)
        calls = together(*(shell(f"echo {n}; exec sleep 0.1") for n in range(8)))
        results = self.results([calls], "--sandbox", "read-only", **limited(NPROC=(34, 34)))
        self.assertEqual(results, [f"{n}\n" for n in range(8)])
