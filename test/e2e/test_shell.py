"""run_shell and command tools: what a program is given, and what becomes of what it leaves."""

import json
import os
import signal
import subprocess

from harness import KEY, NEEDS_FULL_BUILD, call, longer_and_longer, say, shell, wait_for
from tooling import ToolTest, is_alive, together

# One in the shell's own group, one in a group of its own, and an orphan that ignores SIGTERM.
LEAVE_THREE = """
sleep 300 & a=$!
timeout 300 sleep 300 & b=$!
c=$( (trap '' TERM HUP; set -m; sleep 300 >/dev/null 2>&1 & echo $!) )
echo $a $b $c > pids
"""


class Shell(ToolTest):
    def test_status_and_both_streams_are_reported(self):
        commands = ["echo a; echo b >&2; echo c", "echo oops; exit 3", "kill -9 $$", ":", "a\0b"]
        self.assertEqual(
            self.results([*map(shell, commands), call("get_working_folder", stray=1)]),
            [
                "a\nb\nc\n",
                "Error: exit status 3\noops\n",
                "Error: killed by signal 9",
                "(no output)",
                "Error: a command cannot hold a NUL character",
                str(self.work),
            ],
        )

    def test_a_command_gets_nothing_of_ours(self):
        self.become_ordinary()
        self.env["COPY"] = f"Bearer {KEY}"
        with open(self.write("held", ""), "rb") as held:
            descriptors, signals, environment, memory = self.results(
                [
                    shell("cat; ls /proc/$$/fd; :"),
                    shell("grep -E 'Sig(Blk|Ign)' /proc/self/status"),
                    shell("env | rev"),
                    shell("cat /proc/$PPID/environ; : < /proc/$PPID/mem; : < /dev/tty"),
                ],
                pass_fds=[held.fileno()],
            )
        self.assertEqual(descriptors.split(), ["0", "1", "2"])
        self.assertEqual([int(mask, 16) % 2**31 for mask in signals.split()[1::2]], [0, 0])
        self.assertIn("=EMOH", environment)
        self.assertNotIn(KEY[::-1], environment)
        self.assertEqual(memory.count("Permission denied"), 2, memory)
        self.assertIn("/dev/tty: No such device", memory)

    def test_even_root_finds_no_key_in_proc(self):
        crew = "$(awk '/^PPid/ { print $2 }' /proc/$PPID/status)"
        command = f"cat /proc/$PPID/environ /proc/{crew}/environ | tr '\\0' ' ' | rev"
        [seen] = self.results([shell(command)])
        self.assertRegex(seen, "=EMOH|Permission denied")
        self.assertNotIn(KEY[::-1], seen)

    def test_a_key_that_a_command_prints_is_masked(self):
        self.write("notes", f"key={KEY}\n" * 9000)
        [seen] = self.results([shell("cat notes")])
        self.assertIn("key=[key]\n", seen)
        self.assertNotIn("sk-", seen)

    def test_long_commands_and_long_output(self):
        text = "é'\"$x " * 60000
        count, flood = self.results(
            [shell(f"wc -c <<'END'\n{text}\nEND\necho $#"), shell("seq 300000; exit 1")],
        )
        self.assertEqual(count.split(), [str(len(text.encode()) + 1), "0"])
        self.assertRegex(flood, r"(?s)^Error: exit status 1\n1\n2\n.*left out.*\n300000\n$")
        self.assertEqual(flood.count("left out"), 1)
        self.assertLessEqual(len(flood), 32768)

    def test_calls_of_one_reply_run_in_order(self):
        batch = together(shell("sleep 0.2; echo made > f"), shell("cat f"))
        self.assertEqual(self.results([batch]), ["(no output)", "made\n"])

    def test_no_call_starts_without_its_line_in_the_trace(self):
        [seen] = self.results([shell("cat trace # marker")], "--trace", "trace")
        self.assertIn("# marker", seen)
        # This trace has room for the request and the reply, but not for the call.
        self.serve(shell("touch ran # " + "x" * 4000), say("Done."))
        small_files = ["sh", "-c", 'ulimit -f 2 && exec "$@"', "sh"]
        self.failed_turn("store", "the trace", "--no-save", "--trace", "small", wrapper=small_files)
        self.assertIn('"tool_call"', (self.work / "small").read_text())
        self.assertFalse((self.work / "ran").exists())

    def test_without_a_shell_the_model_is_told(self):
        [seen] = self.in_empty_root([shell("ls")])
        self.assertIn("has no shell", seen)


class Leftovers(ToolTest):
    def test_they_live_between_calls_and_die_with_the_turn(self):
        chatter = "(while [ ! -e go ]; do sleep 0.01; done; seq 99999 && touch spoke) &"
        again = "touch go; until [ -e spoke ]; do sleep 0.01; done; kill -0 $(cat pids) && echo on"
        self.assertEqual(self.results([shell(LEAVE_THREE + chatter), shell(again)])[1], "on\n")
        self.assertEqual([is_alive(pid) for pid in self.pids_in("pids")], [False] * 3)

    def test_they_die_however_crew_is_ended(self):
        for number in (signal.SIGTERM, signal.SIGKILL):
            for kill in (os.kill, os.killpg):
                with self.subTest(signal=number, by=kill.__name__):
                    name = f"{number}{kill.__name__}"
                    self.serve(shell(LEAVE_THREE + f"echo $$ $(cat pids) > {name}; sleep 300"))
                    crew = self.start("--", "", "Go.")
                    pids = self.pids_in(name)
                    kill(crew.pid, number)
                    self.finish(crew)
                    wait_for(lambda pids=pids: not any(map(is_alive, pids)), "their death")

    def test_a_time_out_kills_them_and_keeps_the_output(self):
        slow = shell(LEAVE_THREE + "echo so far; sleep 300")
        check = shell("for p in $(cat pids); do [ -e /proc/$p ] && echo $p; done; echo checked")
        for seconds in longer_and_longer(1.5):
            first, second = self.results([slow, check], "--tool-timeout", seconds)
            if "so far" in first and "timed out" not in second:
                break
        stopped = f"Error: timed out after {seconds * 1000:.0f} ms, and was stopped"
        self.assertEqual([first, second], [f"{stopped}\nso far\n", "checked\n"])

    def test_they_die_even_if_their_supervisor_is_killed(self):
        self.results([shell(LEAVE_THREE + "kill -9 $PPID; sleep 300")])
        wait_for(lambda: not any(map(is_alive, self.pids_in("pids"))), "their death")

    def test_a_session_of_its_own_survives(self):
        daemon = "setsid sh -c 'echo $$ > pid; exec sleep 300' >/dev/null 2>&1 &"
        self.results([shell(daemon + " until [ -s pid ]; do sleep 0.01; done")])
        [pid] = self.pids_in("pid")
        self.assertTrue(is_alive(pid))
        os.kill(pid, signal.SIGKILL)

    @NEEDS_FULL_BUILD
    def test_they_are_found_without_proc(self):
        source = self.write(
            "stray.c",
            """#include <stdio.h>
            #include <unistd.h>
            int main(void) {
                int pid = fork();
                if (!pid) return sleep(300);
                setpgid(pid, pid);
                return printf("%d", pid) < 0;
            }""",
        )
        subprocess.run(["cc", "-static", "-o", self.work / "stray", source], check=True)
        self.write("t.json", {"name": "t", "description": "", "command": ["./stray"]})
        [pid] = self.in_empty_root([call("t")], "--tool", "t.json")
        self.assertFalse(is_alive(int(pid)))


@NEEDS_FULL_BUILD
class CommandTools(ToolTest):
    def define(self, command, name="tools/t.json", **properties):
        schema = {"type": "object", "properties": properties, "required": list(properties)[:1]}
        tool = {"name": "t", "description": "Try.", "parameters": schema, "command": command}
        return ("--tool", self.write(name, tool))

    def test_arguments_stay_text(self):
        tool = self.define(
            ["printf", "<%s>", "{a}", "--n={n}", "{a}{gone}", "--gone={gone}", "{d}", "{x} {}"],
            a={"type": "string"},
            n={"type": "integer"},
            gone={"type": "string"},
            d={"default": [1]},
        )
        odd = "$(touch ran); `touch ran` '\" * {n}\n"
        [seen] = self.results([call("t", a=odd, n="5", gone=None)], *tool)
        self.assertEqual(seen, f"<{odd}><--n=5><{odd}><[1]><{{x}} {{}}>")
        self.assertFalse((self.work / "ran").exists())

    def test_a_bad_call_does_not_run(self):
        tool = self.define(["touch", "ran"], id={"type": "integer"})
        missing, wrong = self.results([call("t"), call("t", id="seven")], *tool)
        self.assertRegex(missing, "^Error: wrong arguments for t: .*id")
        self.assertRegex(wrong, "^Error: wrong arguments for t: .*id.*integer")
        self.assertFalse((self.work / "ran").exists())

    def test_arguments_arrive_on_standard_input_whether_read_or_not(self):
        arguments = {"a": "é" * 200000}
        tool = self.define(["tee", "got"], a={})
        self.results([call("t", **arguments)], *tool)
        self.assertEqual(json.loads((self.work / "got").read_text()), arguments)
        tool = self.define(["echo", "deaf"], a={})
        self.assertEqual(self.results([call("t", **arguments)], *tool), ["deaf\n"])

    def test_a_program_beside_its_file_and_its_errors(self):
        self.write("tools/run", "#!/bin/sh\npwd; echo noise >&2; exit $1\n").chmod(0o755)
        tool = self.define(["./run", "{status}"], status={"type": "integer"})
        self.assertEqual(
            self.results([call("t", status=0), call("t", status=2)], *tool),
            [f"{self.work}\n", f"Error: exit status 2\n{self.work}\nnoise\n"],
        )
        [seen] = self.results([call("t")], *self.define(["no-such-program"]))
        self.assertEqual(seen, "Error: cannot run no-such-program: no such file or directory")

    def test_a_file_as_an_editor_saves_it(self):
        text = '// A note.\r\n{"name": "t", "description": "", "command": ["echo", "é",],}\r\n'
        tool = self.write("t.json", text.encode("utf-16"))
        self.assertEqual(self.results([call("t")], "--tool", tool), ["é\n"])

    def test_a_bad_file_is_refused_with_its_place(self):
        self.serve(say("Unused."))
        good = {"name": "t", "description": "", "command": ["true"]}
        one = {"type": "object", "properties": {"p": {}}}
        for change, words in [
            ({"name": "a b"}, 't.json:1:10: "name" must be'),
            ({"name": "run_shell"}, "run_shell"),
            ({"description": None}, '"description" must be'),
            ({"command": "ls -l"}, '"command" must be a list'),
            ({"command": ["ls", 1]}, '"command" must be a list'),
            ({"parameters": []}, '"parameters" must be'),
            ({"params": {}}, 'unknown key "params"'),
            ({"parameters": one, "command": ["/bin/{p}"]}, "cannot choose the program"),
        ]:
            with self.subTest(change):
                self.failed_turn("config", words, "--tool", self.write("t.json", good | change))
        self.assertEqual(self.requests, [])
