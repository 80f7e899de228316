"""What a client of `crew serve` cannot choose or see, with crews of files and of Python."""

import base64
import json

from harness import call, say, shell, wait_for
from python_project import PythonTest, echo
from serving import ServeTest, chat, session
from test_memory import FACT, is_learning, recalled
from test_sandbox import NEEDS_LANDLOCK
from tooling import ToolTest, is_alive


class Choices(ServeTest):
    def files(self):
        return {str(path.relative_to(self.home)) for path in self.home.rglob("*") if path.is_file()}

    def test_not_a_route(self):
        other = self.listen([say("Other.")])
        self.serve(say("Ours."))
        self.start_server()
        fields = {name: other.url for name in ("base_url", "api_base", "fallback", "profile")}
        headers = {"Host": other.origin[7:], "X-Forwarded-Host": other.origin[7:], "X-Own": "1"}
        answer = self.post(chat(**fields, extra_body={"model": "x"}), headers=headers)
        self.assertEqual(answer.content, "Ours.")
        for model in ("openai/gpt-4o", "@profile", ".", other.url):
            self.assertEqual(self.post(chat(model=model)).status, 404)
        self.assertEqual((other.requests, len(self.requests)), ([], 1))
        self.assertNotIn(other.url, self.requests[0].text)
        self.assertNotIn("x-own", self.requests[0].headers)

    def test_not_a_tool_and_not_by_way_of_a_session(self):
        self.serve(say("Hello."), shell("touch ran"), say("Done."))
        self.assertEqual(self.crew("ask", "-s", "mine", "--tools", "run_shell", "Hi").status, 0)
        self.assertIn("run_shell", (self.sessions / "mine.options").read_text())
        self.start_server()
        self.assertEqual(self.post(chat(), headers=session("mine")).content, "Done.")
        self.assertEqual(self.requests[1].tools, [])
        self.assertFalse((self.work / "ran").exists())

    def test_not_a_path_by_a_sessions_id(self):
        self.serve(say("Ok."))
        self.start_server()
        for bad in ("..", "/tmp/x", "a/../../x", "a\\b", "-rf", "a b", "%2e%2e", "\xe9", "x" * 129):
            self.assert_refused(self.post(chat(), headers=session(bad)), 400, "not a session id")
        self.assertEqual((self.requests, self.files()), ([], {"work/token"}))

    def test_not_a_path_by_an_attachment(self):
        self.serve(say("Ok."))
        self.start_server()
        self.write("notes.txt", "The server's own.")
        before = self.files()
        for file in (
            {"file_id": "notes.txt"},
            {"filename": "notes.txt"},
            {"file_data": "notes.txt"},
        ):
            self.assert_refused(self.post(chat([{"type": "file", "file": file}])), 400, "data: URL")
        data = "data:application/pdf;base64," + base64.b64encode(b"%PDF-1.4").decode()
        part = {"type": "file", "file": {"filename": "../../notes.txt", "file_data": data}}
        self.post(chat([part]), headers=session("a"))
        self.post(chat("@notes.txt"), headers=session("a"))
        self.assertNotIn("The server's own", self.requests[1].text)
        kept, transcript = sorted(self.files() - before)
        self.assertRegex(kept, r"/sessions/a\.files/[0-9a-f]{16}$")
        self.assertRegex(transcript, r"/sessions/a\.json$")

    def test_not_a_file_or_an_input_by_a_crews_message(self):
        self.serve(say("Ok."))
        self.write("notes.txt", "The server's own.")
        tasks = {"description": "On {message}."}, {"description": "With {hidden}"}
        self.start_server(*self.project("p", *tasks), "-i", "hidden=the operator's")
        for text in ("@notes.txt", "{hidden}"):
            self.requests.clear()
            self.post(chat(text, model="p"))
            self.assertIn(f"On {text}.", self.requests[0].text)


class Guards(ServeTest):
    def test_max_rpm_holds_for_all_clients_and_counts_only_requests_that_were_made(self):
        self.serve(say("Ok."))
        crew = self.project("p", {"description": "{message}"}, max_rpm=1)
        self.start_server(*crew, "--trace", "trace", "--timeout", "2")
        statuses = [self.post(chat(model="p")).status for _ in range(3)]
        self.assertEqual((statuses, len(self.requests)), ([200, 504, 504], 1))
        lines = map(json.loads, (self.work / "trace").read_text().splitlines())
        waits = [line["ms"] for line in lines if line["event"] == "wait"]
        self.assertEqual([ms <= 60_000 for ms in waits], [True, True])

    def test_call_rules_apply(self):
        self.serve(shell("touch denied"), shell("mkdir unlisted"), shell("touch ok"), say("Done."))
        rules = ("--allow-call", "run_shell(touch *)", "--deny-call", "run_shell(touch denied)")
        self.start_server("--tools", "run_shell", *rules)
        self.assertEqual(self.post(chat()).content, "Done.")
        self.assertEqual({path.name for path in self.work.iterdir()}, {"token", "ok"})

    @NEEDS_LANDLOCK
    def test_the_sandbox_applies_to_the_agent_and_to_crews(self):
        command = shell("cat ../private; touch ../outside; echo ran >>inside")
        self.serve(lambda request: say("Done.") if request.said("result") else command)
        self.write("../private", "Not for tools.")
        crew = self.project("p", {"description": "{a}"})
        self.start_server(*crew, "--tools", "run_shell", "--sandbox", "workdir")
        for model in ("crew", "p"):
            self.post(chat(model=model))
            self.assertEqual(self.requests[-1].said("result")[0].count("Permission denied"), 2)
        self.assertEqual((self.work / "inside").read_text(), "ran\nran\n")


class Privacy(ServeTest):
    def test_a_crews_memory_is_each_sessions_own(self):
        picked = say(json.dumps({"memories": [FACT]}))
        self.serve(lambda request: picked if is_learning(request) else say("Done."))
        self.start_server(*self.project("p", {"description": "{message}"}, memory=True))

        def recall(headers):
            self.requests.clear()
            self.post(chat("Which port has the staging database?", model="p"), headers=headers)
            return recalled(self.requests[0])

        turns = (session("a"), session("b"), None, None, session("a"))
        self.assertEqual([recall(each) for each in turns], [[], [], [], [], [FACT]])
        kept = sorted(path.name for path in self.home.rglob("*.jsonl"))
        self.assertEqual(kept, ["a.memory.jsonl", "b.memory.jsonl"])

    def test_nothing_of_a_request_reaches_the_next(self):
        self.serve(call("get_working_folder"), say("Noted, Mira."), say("Who?"))
        self.start_server("--tools", "get_working_folder")
        messages = [{"role": "system", "content": "For Mira."}, *chat("I am Mira.")["messages"]]
        self.post(chat(messages=messages), headers=session("a"))
        self.post(chat(), headers=session("b"))
        self.post(chat())
        self.assertEqual(
            ["Mira" in each.text for each in self.requests], [True, True, False, False]
        )


class Python(ServeTest, PythonTest, ToolTest):
    def ask(self, text, **fields):
        return self.send(chat(text, model="desk", **fields))

    def test_requests_run_side_by_side_and_share_nothing(self):
        self.serve(echo)
        code = """
            import os, time
            seen = []
            def meet(output):
                seen.append(output.raw)
                open(f"here{os.getpid()}", "w").close()
                while sum(name.startswith("here") for name in os.listdir()) < 3: time.sleep(0.02)
                assert len(seen) == 1
            crew(task("note {message}", callback=meet)).kickoff()
        """
        self.start_server("--crew", self.script(code, "desk.py"))
        connections = [self.ask(f"n{n}", stream=n == 0) for n in range(3)]
        answers = [self.receive(each).content for each in connections]
        self.assertEqual(answers, ["did note n0", "did note n1", "did note n2"])

    def test_a_project_with_yaml(self):
        self.serve(echo)
        self.crew_class("desk")
        self.write("desk/main.py", "from crew import Desk\nDesk().crew().kickoff({'topic': 'x'})")
        self.start_server("--crew", "desk", "--python", "--message-input", "topic")
        self.assertEqual(self.receive(self.ask("tea")).content, "did note tea")

    def test_a_message_cannot_choose_a_path_that_only_the_code_names(self):
        self.serve(echo)
        code = 'crew(task("{message}", output_file="{folder}/{message}.md")).kickoff()'
        self.start_server("--crew", self.script(code, "desk.py"), "-i", "folder=out/notes")
        self.assert_refused(self.receive(self.ask("../../README")), 400, "a file is named after")
        self.assertEqual(self.receive(self.ask("tea")).content, "did tea")
        self.assertEqual(list(self.work.rglob("*.md")), [self.work / "out/notes/tea.md"])

    def test_a_crash_or_a_hang_up_ends_its_own_python_alone(self):
        self.serve(echo)
        code = """
            import os, time
            def act(output):
                name = output.raw.split()[-1]
                if name == "crash": os.abort()
                with open(name, "w") as file: print(os.getpid(), file=file)
                while not os.path.exists("go"): time.sleep(0.02)
            crew(task("{message}", callback=act)).kickoff()
        """
        self.start_server("--crew", self.script(code, "desk.py"))
        stays, leaves = self.ask("stays"), self.ask("leaves")
        (spared,), (doomed,) = self.pids_in("stays"), self.pids_in("leaves")
        self.assert_refused(self.receive(self.ask("crash")), 500, "Python")
        leaves.close()
        wait_for(lambda: not is_alive(doomed), "the end of its Python")
        self.assertTrue(is_alive(spared))
        self.write("go", "")
        self.assertEqual(self.receive(stays).content, "did stays")
