"""Running crews: `crew run`, `--crew` and `--each`."""

import datetime
import json
import os
import re
import signal
import threading

from harness import HUNG_S, KEY, MODEL, CrewTest, call, refuse, say, wait_for

SEPARATOR = "\n\n----------\n\n"


def task_of(request):
    return re.search(r"Your task: (.*)", request.said("user")[-1] + request.said("user")[0])[1]


def context_of(request):
    return request.said("user")[0].partition("Context to work from:\n")[2]


def echo(request):
    return say(f"did {task_of(request)}")


def task(name, **keys):
    return {"name": name, "description": name, "expected_output": "Text.", "agent": "ann"} | keys


class CrewCase(CrewTest):
    def project(self, *tasks, agents=None, **keys):
        agents = agents or {"ann": {}}
        for name, more in agents.items():
            self.write(
                f"agents/{name}.jsonc",
                {"role": f"{name.title()} Role", "goal": "g", "backstory": "b"} | more,
            )
        self.write("crew.jsonc", {"agents": list(agents), "tasks": list(tasks)} | keys)

    def run_crew(self, *options, **more):
        outcome = self.crew("run", "--json", *options, **more)
        self.assertEqual(outcome.status, 0, outcome)
        return outcome.envelope

    def failed_run(self, kind, words, *options, **more):
        outcome = self.crew("run", "--json", *options, **more)
        envelope = outcome.envelope
        self.assertEqual(envelope.get("error"), kind, envelope)
        self.assertIn(words, envelope["result"])
        self.assertEqual(outcome.status, 2 if kind in ("usage", "config") else 1)
        return envelope


class Tasks(CrewCase):
    def test_order_context_and_result(self):
        self.project(
            task("a"), task("b"), task("c"), task("d", context=["c", "a"]), task("e", context=[])
        )
        self.serve(echo)
        outcome = self.crew("run")
        self.assertEqual((outcome.stdout, outcome.stderr), ("did e\n", ""))
        contexts = ["", "did a", f"did a{SEPARATOR}did b", f"did c{SEPARATOR}did a", ""]
        self.assertEqual([context_of(request) for request in self.requests], contexts)
        self.assertEqual(
            {(len(r.steps), len(r.tools), r.peer_port) for r in self.requests},
            {(2, 0, self.requests[0].peer_port)},
        )

    def test_json_gives_each_task(self):
        self.project(task("a"), task("b"))
        self.serve(echo)
        envelope = self.run_crew()
        told = [
            (t["name"], t["agent"], t["output"], t["usage"]["total_tokens"])
            for t in envelope["tasks"]
        ]
        self.assertEqual(told, [("a", "Ann Role", "did a", 18), ("b", "Ann Role", "did b", 18)])
        self.assertEqual(envelope["usage"]["total_tokens"], 36)

    def test_inputs(self):
        self.project(
            task("t", description="{a} {b} {c} {d} {e}"), inputs={"a": "default", "b": "lost"}
        )
        self.serve(echo)
        self.failed_run("usage", "c, d, e")
        self.write("f", "from a file")
        envelope = self.run_crew(
            "--inputs", '{"b": true, "c": 1}', "-i", "c={a}", "-i", "d=@f", "-ie=@@home"
        )
        self.assertEqual(
            (envelope["result"], len(self.requests)), ("did default True {a} from a file @home", 1)
        )

    def test_a_mistyped_input_is_remarked_on(self):
        self.project(task("a", description="on {topic}"), inputs={"topic": "tea"})
        self.serve(echo)
        for verb in ("run", "check"):
            warning = "crew: warning: the crew has no input {topik}\n"
            self.assertEqual(self.crew(verb, "-itopik=bees").stderr, warning)
            self.assertEqual(self.crew(verb, "-itopic=bees").stderr, "")

    def test_async_tasks_overlap_and_keep_their_order(self):
        self.project(task("first"), *(task(n, async_execution=True) for n in "abc"), task("last"))
        together = threading.Barrier(3, timeout=HUNG_S)

        def answer(request):
            if task_of(request) in "abc":
                together.wait()
            return echo(request) | {"delay_s": 0.05 * (task_of(request) == "a")}

        self.serve(answer)
        self.run_crew()
        self.assertEqual([context_of(request) for request in self.requests[1:4]], [""] * 3)
        self.assertEqual(
            context_of(self.requests[4]).split(SEPARATOR), ["did first", "did a", "did b", "did c"]
        )

    def test_a_manager_delegates(self):
        agents = {"ann": {"tools": ["FileReadTool"]}, "bob": {"allow_delegation": True}}
        self.project(
            task("a"),
            task("b", agent=None),
            agents=agents,
            process="hierarchical",
            manager_llm="boss",
        )
        self.serve(
            call(
                "delegate_work_to_coworker", task="sub", context="known", coworker=' "ANN  role" '
            ),
            say("Ann's work"),
            call("ask_question_to_coworker", question="q", context="", coworker="Bob Role"),
            say("A done"),
            say("B done"),
        )
        self.assertEqual(self.run_crew()["usage"]["successful_requests"], 5)
        boss, ann, _, refused, second = self.requests
        self.assertEqual(
            boss.tools, ["read_file", "delegate_work_to_coworker", "ask_question_to_coworker"]
        )
        self.assertEqual((boss.json["model"], ann.json["model"]), ("boss", MODEL))
        self.assertEqual(
            (task_of(ann), context_of(ann), ann.tools), ("sub", "known", ["read_file"])
        )
        self.assertEqual(refused.said("result")[0], "Ann's work")
        self.assertIn('the roles are "Ann Role"', refused.said("result")[1])
        self.assertIn("Bob Role", second.text)

    def test_delegation_is_one_deep(self):
        self.project(
            task("a"), agents={name: {"allow_delegation": True} for name in ("ann", "bob")}
        )
        self.serve(
            call("ask_question_to_coworker", question="q", context="", coworker="Bob Role"),
            say("Bob's"),
            say("Ann's"),
        )
        self.assertEqual(self.run_crew("--jobs", "1")["result"], "Ann's")
        self.assertEqual([len(request.tools) for request in self.requests], [2, 0, 2])

    def test_a_schema_is_enforced(self):
        schema = {
            "type": "object",
            "properties": {"n": {"type": "integer"}, "s": {"type": "string"}},
            "required": ["n"],
        }
        self.project(task("a", output_json=schema, output_file="out/a.json"))
        self.serve(say('{"n": "x"}'), say('See [1]:\n```json\n{"n": 4, "s": "é"}\n```'))
        self.assertEqual(self.run_crew()["result"], '{"n": 4, "s": "é"}')
        self.assertIn("$.n", self.requests[1].said("user")[1])
        self.assertEqual((self.work / "out/a.json").read_text(), '{\n  "n": 4,\n  "s": "é"\n}')
        self.serve(say("Never."))
        self.failed_run("task", "task a: after 4 tries")

    def test_only_the_last_outermost_json_is_the_answer(self):
        schema = {"type": "object", "properties": {"title": {"type": "string"}}}
        self.project(task("a", output_json=schema, guardrail="Be kind."))
        self.serve(
            say('{"title": "Report", "author": {"title": "Dr"},}'),
            say(f'For {json.dumps(schema)} I give {{"title": "a \\" }}"}} [1].'),
            say('It was {"title": "a long one, longer than my verdict"}, so: {"valid": true}'),
        )
        self.assertEqual(self.run_crew()["result"], '{"title": "a \\" }"}')
        self.assertIn("not JSON:1:", self.requests[1].said("user")[1])

    def test_what_may_spoil_a_result_is_told(self):
        self.project(task("a"), task("b"), agents={"ann": {"allow_delegation": True}, "bob": {}})
        ask = call("ask_question_to_coworker", question="q", context="", coworker="Bob Role")
        self.serve(ask, refuse(401, "expired"), say("Half", cut=True), say("B"))
        self.assertRegex(self.crew("run").stderr, "(?s)coworker bob: .*expired.*task a was cut off")

    def test_a_guardrail_retry_keeps_the_context(self):
        self.project(task("a"), task("b", guardrail="Be kind.", guardrail_max_retries=1))
        no = say('{"valid": false, "feedback": "Too rude."}')
        self.serve(say("A"), say("Rude"), no, say("Kind"), say('{"valid": true}'))
        self.assertEqual(self.run_crew()["result"], "Kind")
        retry = self.requests[3]
        self.assertEqual((context_of(retry), retry.said("assistant")), ("A", ["Rude"]))
        self.assertIn("Too rude.", retry.said("user")[1])
        self.serve(say("A"), say("Rude"), no, say("Rude"), no)
        self.failed_run("task", "fails its guardrail: Too rude.")

    def test_prompt_settings(self):
        agent = {"inject_date": True, "date_format": "(%Y)", "use_system_prompt": False}
        self.project(task("a", markdown=True), agents={"ann": agent})
        self.serve(say("Hi."))
        self.run_crew()
        ((role, text),) = self.requests[0].steps
        self.assertEqual(role, "user")
        self.assertRegex(text, rf"(?s)Ann Role.*\({datetime.date.today().year}\).*Markdown")

    def test_limits_of_time_pace_and_tokens(self):
        self.project(task("a"), agents={"ann": {"max_execution_time": 1}})
        self.serve(say("Late.", delay_s=60))
        self.failed_run("timeout", "max_execution_time")
        self.project(task("a"), task("b"), task("c"), max_rpm=2)
        for kind, words, option in (
            ("timeout", "max_rpm", "--timeout=3"),
            ("limit", "36 tokens", "--max-total-tokens=30"),
        ):
            self.serve(echo)
            self.failed_run(kind, words, "--timeout=30", option)
            self.assertEqual(len(self.requests), 2)

    def test_human_input_is_never_skipped_in_silence(self):
        self.project(task("a", human_input=True))
        self.serve(echo)
        self.failed_run("config", "human_input")
        self.assertEqual(self.requests, [])
        self.assertEqual(self.run_crew("--yes")["result"], "did a")


class Providers(CrewCase):
    def sent(self, route):
        request = route.requests[-1]
        return (
            request.path,
            request.json["model"],
            request.headers.get("authorization") or request.headers.get("x-api-key"),
        )

    def test_a_key_goes_only_to_its_provider(self):
        self.serve(echo)
        for llm, variables, path, key in [
            (
                "anthropic/c",
                {"ANTHROPIC_BASE_URL": "", "ANTHROPIC_API_KEY": "own-key-1"},
                "/v1/messages",
                "own-key-1",
            ),
            ("deepseek/c", {"DEEPSEEK_BASE_URL": "/v1"}, "/v1/chat/completions", None),
            ("ollama/c", {"OLLAMA_HOST": ""}, "/v1/chat/completions", None),
            (
                "azure/c",
                {"AZURE_API_BASE": "/"},
                "/openai/deployments/c/chat/completions?api-version=2024-10-21",
                None,
            ),
        ]:
            other = self.listen(echo)
            self.project(task("a"), agents={"ann": {"llm": llm}, "idle": {"llm": "groq/unset"}})
            self.run_crew(
                env={n: v if n.endswith("KEY") else other.origin + v for n, v in variables.items()}
            )
            self.assertEqual(self.sent(other), (path, "c", key))
        self.project(task("a"), agents={"ann": {"llm": "groq/c"}})
        self.failed_run("config", "GROQ_API_KEY")
        self.project(task("a"), agents={"ann": {"llm": "bedrock/c"}})
        self.failed_run("config", "'bedrock'")
        self.assertEqual(self.requests, [])

    def test_who_wins(self):
        self.serve(echo)
        other = self.listen(echo)
        self.project(
            task("a", description="{x}"),
            agents={"ann": {"llm": {"model": "openai/own", "base_url": other.url}}},
        )
        self.run_crew("-ix=1")
        self.assertEqual(self.sent(other), ("/v1/chat/completions", "own", None))
        self.run_crew("-ix=1", "--model", "openai/flag")
        self.assertEqual(self.sent(self.route)[1:], ("openai/flag", f"Bearer {KEY}"))
        self.turn("--crew", ".")
        self.assertEqual((self.sent(self.route)[1], len(other.requests)), (MODEL, 1))

    def test_dot_env(self):
        route = self.listen(echo)
        self.project(task("a"))
        self.write(".env", f"OPENAI_API_BASE={route.url}\nMODEL=openai/m\nCREW_TRACE=trace\n")
        self.run_crew(env={"OPENAI_API_KEY": KEY})
        self.assertEqual(self.sent(route)[1:], ("m", None))
        self.write(
            ".env", f"OPENAI_API_BASE={route.url}\nMODEL=openai/m\nOPENAI_API_KEY=projects-key\n"
        )
        self.run_crew(env={"OPENAI_API_KEY": KEY, "MODEL": "real"})
        self.assertEqual(self.sent(route)[1:], ("real", "Bearer projects-key"))
        self.run_crew(env={"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": route.url})
        self.assertEqual(
            (self.sent(route)[2], (self.work / "trace").exists()), (f"Bearer {KEY}", False)
        )


class AsEngine(CrewCase):
    def test_the_message_and_the_history(self):
        self.project(task("a", description="on {topic}"), task("b"))
        self.serve(echo)
        self.assertEqual(self.turn("--crew", ".", session="s", message="tea")["result"], "did b")
        self.turn("--crew", ".", session="s", message="{topic}")
        self.assertEqual(task_of(self.requests[2]), "on {topic}")
        for request in self.requests[2:]:
            self.assertEqual(request.steps[1:3], [("user", "tea"), ("assistant", "did b")])

    def test_a_key_in_a_role_is_not_printed(self):
        self.project(task("a"), agents={"ann": {"role": "Keeper of {message}"}})
        self.serve(say("Ok."))
        envelope = self.turn("--crew", ".", message=KEY)
        self.assertEqual(envelope["tasks"][0]["agent"], "Keeper of [key]")

    def test_warnings_are_for_people_and_not_beside_an_envelope(self):
        self.project(task("a", description="{message}"), prompt_file="p")
        self.serve(echo)
        self.assertIn("prompt_file", self.crew("ask", "--crew", ".", "Go.").stderr)
        for words in (["ask", "--json"], ["--", ""]):
            outcome = self.crew("--crew", ".", *words, "Go.")
            self.assertEqual((outcome.result, outcome.stderr), ("did Go.", ""))

    def test_tasks_that_overflow_together_shrink_the_history_once(self):
        self.project(
            *(task(n, description="{message}", async_execution=True) for n in "abcde"), task("z")
        )
        self.sessions.mkdir(parents=True)
        entries = [{"role": role, "content": "x" * 500} for role in ("user", "assistant") * 30]
        (self.sessions / "s.json").write_text(json.dumps(entries))
        too_long = refuse(400, "prompt is too long")
        self.serve(
            lambda request: too_long if len(request.raw) > 20_000 else say("Fine.", delay_s=0.02)
        )
        self.turn("--crew", ".", session="s")
        self.assertEqual(self.requests[-1].text.count("x" * 500), 22)
        self.assertEqual(sum("Summarise" in request.text for request in self.requests), 1)

    def test_which_input_is_filled(self):
        self.project(task("a", description="{x}+{y}"))
        self.serve(echo)
        self.failed_turn("config", "x, y", "--crew", ".")
        self.failed_turn("config", "{z}", "--crew", ".", "--message-input", "z")
        self.assertEqual(self.turn("--crew", ".", "-ix=1")["result"], "did 1+Go.")
        self.assertEqual(
            self.turn("--crew", ".", "-ix=1", "-iy=2", "--message-input=x")["result"], "did Go.+2"
        )


class Resume(CrewCase):
    def test_no_task_is_paid_for_twice(self):
        self.project(task("a", description="a {x}{y}", output_file="a.txt"), task("b"), task("c"))
        for number in (signal.SIGINT, signal.SIGKILL):
            self.serve(say("A"), say("B", delay_s=60))
            child = self.start("run", "-ix=1", "-iy=2")
            wait_for(lambda: len(self.requests) == 2)
            child.send_signal(number)
            self.finish(child)
            (checkpoint,) = (self.sessions / "runs").iterdir()
            checkpoint.write_text(checkpoint.read_text() + '\n{"task":1,"outp')
            os.unlink(self.work / "a.txt")
            self.serve(echo)
            envelope = self.run_crew("--resume", "-iy=2", "-ix=1", "--model", "other")
            self.assertEqual(
                [(task_of(r), context_of(r)[0]) for r in self.requests], [("b", "A"), ("c", "A")]
            )
            self.assertEqual(
                (envelope["tasks"][0]["resumed"], (self.work / "a.txt").read_text()), (True, "A")
            )

    def test_other_inputs_or_another_project_start_afresh(self):
        self.project(task("a", description="{x}"))
        self.serve(echo)
        for options, requests in (
            (["-ix=1"], 1),
            (["-ix=1", "--resume"], 1),
            (["-ix=2", "--resume"], 2),
            (["-ix=1"], 3),
        ):
            self.run_crew(*options)
            self.assertEqual(len(self.requests), requests)
        self.project(task("a", description="{x}!"))
        self.assertEqual(self.run_crew("-ix=1", "--resume")["result"], "did 1!")


class Rows(CrewCase):
    def setUp(self):
        super().setUp()
        self.project(task("a", description="{n}"))

    def rows(self, *options, status=0, **more):
        outcome = self.crew("run", "--each", *options, **more)
        self.assertEqual(outcome.status, status, outcome)
        return [json.loads(line) for line in outcome.stdout.splitlines()]

    def test_order_and_the_limit_on_jobs(self):
        self.write("rows", "".join(f'{{"n": {n}}}\n' for n in range(120)))
        together = threading.Barrier(3, timeout=HUNG_S)

        def answer(request):
            if int(task_of(request)) < 3:
                together.wait()
            return echo(request) | {"delay_s": 0.2 * (task_of(request) == "1")}

        self.serve(answer)
        rows = self.rows("rows", "--jobs", "3")
        self.assertEqual(
            [(row["row"], row["result"]) for row in rows], [(n + 1, f"did {n}") for n in range(120)]
        )
        self.assertEqual(len({request.peer_port for request in self.requests}), 3)

    def test_failed_rows_do_not_stop_the_rest_and_resume_redoes_only_them(self):
        self.write("rows", '{"n": 1}\n{"n": \n[]\n{}\n{"n": 5}\n{"n": 6}')
        self.serve(lambda request: refuse(400, "no") if task_of(request) == "5" else echo(request))
        errors = [row.get("error") for row in self.rows("rows", status=1)]
        self.assertEqual(errors, [None, "usage", "usage", "usage", "route", None])
        self.serve(echo)
        self.assertEqual(self.rows("rows", "--resume", status=1)[5]["result"], "did 6")
        self.assertEqual([task_of(request) for request in self.requests], ["5"])

    def test_shards_and_standard_input(self):
        self.serve(echo)
        text = "".join(f'{{"n": {n}}}\n\n' for n in range(7))
        shards = [
            [row["row"] for row in self.rows("-", "--shard", f"{i}/3", input=text)]
            for i in range(3)
        ]
        self.assertEqual(shards, [[1, 4, 7], [2, 5], [3, 6]])
        self.assertEqual(self.rows("-", "--shard", "3/3", status=2), [])

    def test_files_as_editors_save_them(self):
        self.serve(echo)
        for encoding in ("utf-8-sig", "utf-16", "cp1252"):
            self.write("rows", '{"n": "é"}\r\n{"n": "b"}\r\n'.encode(encoding))
            self.assertEqual([row["result"] for row in self.rows("rows")], ["did é", "did b"])
