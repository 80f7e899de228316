"""The three dialects against LiteLLM's proxy, llama.cpp's server and the official SDKs' types."""

import contextlib
import copy
import itertools
import json
import os
import subprocess
import tempfile
from pathlib import Path

import programs  # First: it puts test/e2e on the path.

import dialects
from harness import KEY, CrewTest, refuse, say, shell
from pki import reserve_port
from route import Route

APIS = ("openai", "anthropic", "responses")
SHAPES = list(itertools.product(APIS, (False, True)))
MODEL_S = 900  # A real model on a busy machine.


def history(exchanges, text):
    pairs = ((("user", f"{i}. {text}"), ("assistant", "Noted.")) for i in range(exchanges))
    return [{"role": role, "content": words} for pair in pairs for role, words in pair]


class RouteTest(CrewTest):
    def finish(self, child, stdin=None):
        child.wait(MODEL_S)
        return super().finish(child, stdin)

    def aim(self, url, model, api, stream=False):
        """`url` ends in /v1."""
        url = url.removesuffix("/v1") if api == "anthropic" else url
        self.env |= {"CREW_API": api, "CREW_BASE_URL": url, "CREW_MODEL": model}
        self.env |= {"CREW_STREAM": int(stream), "OPENAI_API_KEY": KEY, "ANTHROPIC_API_KEY": KEY}

    def seed(self, entries):
        self.sessions.mkdir(parents=True, exist_ok=True)
        (self.sessions / "s.json").write_text(json.dumps(entries, indent=2))
        (self.sessions / "s.summary").unlink(missing_ok=True)

    def traced_turn(self, *options, **more):
        """Gives the envelope, and the lines of the trace."""
        trace = self.home / "trace"
        trace.unlink(missing_ok=True)
        envelope = self.turn("--trace", trace, *options, **more)
        return envelope, trace.read_text().splitlines()

    def real_tool_round(self):
        """The model can know the code only from the tool."""
        tool = {
            "name": "get_code",
            "description": "Get the door code.",
            "command": ["echo", "7391"],
        }
        options = ["--system", self.write("system", "Be brief."), "--max-iter", "1"]
        options += ["--tools", "none", "--tool", self.write("tool.json", tool)]
        envelope = self.turn(*options, message="What is the door code?")
        self.assertIn("7391", envelope["result"])
        self.assertEqual(envelope["usage"]["successful_requests"], 2)
        self.assertGreater(envelope["usage"]["prompt_tokens"], 0)
        self.assertGreater(envelope["usage"]["completion_tokens"], 0)


# ---- The SDKs' types ----


def with_reasoning(api):
    """A reply that thinks, speaks and calls a tool, with what each vendor wants back."""
    reply = dialects.anthropic if api == "anthropic" else dialects.responses
    reply = reply("One moment.", [("call_1", "get_working_folder", {})], False, False)
    if api == "anthropic":
        reply["json"]["content"][:0] = [
            {"type": "thinking", "thinking": "Let me see.", "signature": "c2ln"},
            {"type": "redacted_thinking", "data": "b3BhcXVl"},
        ]
    else:
        summary = [{"type": "summary_text", "text": "Let me see."}]
        reply["json"]["output"][0]["phase"] = "commentary"
        reply["json"]["output"].insert(
            0, {"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": "c2Vj"}
        )
    return reply


def objects_in(value):
    """Every object of a request, but for those whose fields are the caller's to choose."""
    if isinstance(value, list):
        for item in value:
            yield from objects_in(item)
    elif isinstance(value, dict):
        yield value
        for name, item in value.items():
            free = name in ("parameters", "input_schema") or (name == "input" and "id" in value)
            yield from () if free else objects_in(item)


class SdkTypes(RouteTest):
    def faults(self, bodies):
        command = [programs.litellm() / "python", Path(__file__).with_name("sdk_types.py")]
        return json.loads(subprocess.check_output(command, input=json.dumps(bodies), text=True))

    def bodies(self, api, script, *options):
        self.serve(*script, api=api)
        self.seed(history(6, "Some words. " * 20))
        self.turn(*options, session="s")
        return [(api, request.json) for request in self.requests]

    def assert_valid(self, bodies):
        found = [(api, f) for (api, _), f in zip(bodies, self.faults(bodies), strict=True) if f]
        self.assertEqual(found, [])

    def test_every_option_and_kind_of_request(self):
        calls = {"say": "Looking.", "call": shell("echo é")["call"] + [{"name": "no_such_tool"}]}
        tuning = ["--max-tokens=99", "--reasoning-effort=low"]
        tuning += ["--extra-body", '{"service_tier": "auto"}']
        renamed = refuse(400, "Use 'max_completion_tokens' instead of 'max_tokens'.")
        bodies = []
        for api, stream in SHAPES:
            self.env["CREW_STREAM"] = int(stream)
            warmth = [] if api == "anthropic" else ["--temperature=0.2"]  # That SDK has dropped it.
            for script, *options in (
                ([calls, say("Done.")],),
                ([calls, say("Done.")], "--max-iter=1", *tuning, *warmth),
                ([calls, say(""), say("Done.")],),
                ([say("Done.")], "--history-bytes=600"),
                ([say("Done.")], "--replay=text", "--tools=none"),
                (
                    [say("Action: get_working_folder\nAction Input: {}"), say("Done.")],
                    "--tool-calls=text",
                ),
                ([say("Done.")], "--tools=read_file,write_file,edit_file,fetch_url"),
            ):
                bodies += self.bodies(api, script, *options)
        bodies += self.bodies("openai", [renamed, say("Done.")], "--max-tokens=99")
        self.assertIn("max_completion_tokens", bodies[-1][1])
        self.assert_valid(bodies)
        print(f"{len(bodies)} requests fit the SDKs' types")

    def test_echoed_reasoning(self):
        for api, echoed in ("anthropic", "b3BhcXVl"), ("responses", "c2Vj"):
            bodies = self.bodies(api, [with_reasoning(api), say("Done.")])
            self.assertIn(echoed, json.dumps(bodies[-1]))
            self.assert_valid(bodies)

    def test_a_turn_that_falls_back_from_each_dialect_to_each(self):
        bodies = []
        for first, second in itertools.product(APIS, APIS):
            spare = self.listen([say("Done.")])
            endpoint = {"openai": "", "anthropic": "/messages", "responses": "/responses"}[second]
            self.env["XAI_BASE_URL"] = spare.url + endpoint
            reply = shell("true") if first == "openai" else with_reasoning(first)
            script = [reply, refuse(503, "down")]
            self.bodies(first, script, "--retries=0", "--fallback=xai/m")
            self.assertTrue(spare.requests[0].said("result"))
            bodies.append((second, spare.requests[0].json))
        self.assert_valid(bodies)

    def test_chat_reasoning_adds_only_the_field_that_the_route_sent(self):
        """OpenAI's own Chat Completions has none: this one is DeepSeek's."""
        reply = dialects.chat("", [("call_1", "get_working_folder", {})], False, False)
        reply["json"]["choices"][0]["message"]["reasoning_content"] = "Let me see."
        _, body = self.bodies("openai", [reply, say("Done.")])[-1]
        self.assertEqual(body["messages"][-2].pop("reasoning_content"), "Let me see.")
        self.assert_valid([("openai", body)])

    def test_the_check_notices_an_unknown_field_anywhere(self):
        spoiled = []
        for api in APIS:
            first = shell("true") if api == "openai" else with_reasoning(api)
            _, body = self.bodies(api, [first, say("Done.")], "--max-iter=1", "--stream")[-1]
            for target in objects_in(body):
                target["surplus"] = 1
                spoiled.append((api, copy.deepcopy(body)))
                del target["surplus"]
            spoiled += [(api, body | {"stream": "yes"}), (api, body | {"tools": [{}]})]
        self.assertGreater(len(spoiled), 60)
        unnoticed = [b for b, found in zip(spoiled, self.faults(spoiled), strict=True) if not found]
        self.assertEqual(unnoticed, [])


# ---- LiteLLM ----


@contextlib.contextmanager
def litellm(models):
    """`models` gives each name its model, in LiteLLM's spelling, and URL. Yields the base URL."""
    config = {
        "model_list": [
            {
                "model_name": name,
                "litellm_params": {"model": model, "api_base": url, "api_key": "x"},
            }
            for name, (model, url) in models.items()
        ],
        "general_settings": {"master_key": KEY},
        "router_settings": {"num_retries": 0, "disable_cooldowns": True},
        "litellm_settings": {"num_retries": 0},
    }
    with contextlib.ExitStack() as stack:
        port = reserve_port(stack.callback)
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="crew-litellm-"))
        Path(folder, "config.yaml").write_text(json.dumps(config))
        command = [programs.litellm() / "litellm", "--config", "config.yaml"]
        command += ["--host", "127.0.0.1", "--port", str(port)]
        env = programs.QUIET | {"PATH": os.environ["PATH"], "HOME": folder}
        log = programs.FOLDER / "litellm.log"
        with log.open("wb") as output:
            server = subprocess.Popen(command, cwd=folder, env=env, stdout=output, stderr=output)
        stack.callback(server.wait)
        stack.callback(server.kill)
        origin = f"http://127.0.0.1:{port}"
        programs.local_model.wait_until_answers(f"{origin}/health/liveliness", server, log)
        yield f"{origin}/v1"


def in_full(reply, request):
    """LiteLLM wants the fields that crew has no use for, and that a scripted reply leaves out."""
    if "status" in reply:
        return reply
    fields = {"id": "reply_1", "model": "m", "created": 1, "created_at": 1, "role": "assistant"}

    def fill(body):
        body.get("message", body.get("response", body)).update(fields)
        return body

    reply = dialects.expand(reply, len(request.steps), request)
    if "json" in reply:
        return {"json": fill(reply["json"])}
    events = (event.partition("data: ") for event in reply["sse"])
    return {
        "sse": [
            a + b + (c if c == "[DONE]" else json.dumps(fill(json.loads(c)))) for a, b, c in events
        ]
    }


class LiteLlm(RouteTest):
    """In front of a scripted route, so that LiteLLM writes each dialect from each other one."""

    @classmethod
    def setUpClass(cls):
        stack = contextlib.ExitStack()
        cls.addClassCleanup(stack.close)
        cls.behind = stack.enter_context(Route([]))
        models = {
            "openai": ("hosted_vllm/m", cls.behind.url),
            "anthropic": ("anthropic/m", cls.behind.origin),
            "responses": ("openai/responses/m", cls.behind.url),
        }
        cls.url = stack.enter_context(litellm(models))

    def script(self, reply_to):
        self.behind.requests.clear()
        self.behind.script = lambda request: in_full(reply_to(request), request)

    def test_a_tool_round_between_every_pair_of_dialects(self):
        calls = {"say": "Looking.", "call": shell("echo é1")["call"] + shell("echo é2")["call"]}
        for (api, stream), behind in itertools.product(SHAPES, APIS):
            with self.subTest(api=api, stream=stream, behind=behind):
                self.script(
                    lambda r: (
                        say("All é done.")
                        if "é1\\n" in json.dumps(r.json, ensure_ascii=False)
                        else calls
                    )
                )
                self.aim(self.url, behind, api, stream)
                self.seed(history(1, "Remember this."))
                envelope = self.turn("--retries=0", session="s")
                self.assertEqual(envelope["result"], "All é done.")
                self.assertEqual(envelope["usage"]["completion_tokens"], 14)
                _, last = self.behind.requests
                for words in "Remember this.", "é1\\n", "é2\\n":
                    self.assertIn(words, json.dumps(last.json, ensure_ascii=False))

    def test_its_refusals_are_understood(self):
        for api, stream in SHAPES:
            with self.subTest(api=api, stream=stream):
                self.aim(self.url, "openai", api, stream)
                self.script(lambda _: refuse(401, "Incorrect API key provided."))
                self.failed_turn("auth", "Incorrect API key")
                self.script(lambda _: refuse(429, "Slow down."))
                self.failed_turn("rate_limit", "Slow down", "--retries=1")
                self.assertEqual(len(self.behind.requests), 2)
                self.failed_turn("route", "nonesuch", "--model=nonesuch")

    def test_an_overflow_behind_it_is_summarised(self):
        overflow = refuse(400, "This model's maximum context length is 8192 tokens.")
        for api, stream in SHAPES:
            with self.subTest(api=api, stream=stream):
                self.script(lambda r: overflow if len(r.raw) > 30000 else say("Done."))
                self.aim(self.url, "openai", api, stream)
                self.seed(history(50, "Some words. " * 60))
                self.turn(session="s")
                self.behind.requests.clear()
                self.turn(session="s")
                [request] = self.behind.requests
                self.assertIn("A summary of", request.text)


# ---- llama.cpp, with a real model ----


class Llama(RouteTest):
    WINDOW = 512

    @classmethod
    def setUpClass(cls):
        stack = contextlib.ExitStack()
        cls.addClassCleanup(stack.close)
        cls.url = stack.enter_context(programs.llama(context=cls.WINDOW))

    def test_a_tool_round_in_each_dialect(self):
        for api, stream in SHAPES:
            with self.subTest(api=api, stream=stream):
                self.aim(self.url, programs.MODEL, api, stream)
                self.real_tool_round()

    def test_a_tool_round_through_litellm(self):
        with litellm({"real": (f"hosted_vllm/{programs.MODEL}", self.url)}) as url:
            for api, stream in SHAPES:
                with self.subTest(api=api, stream=stream):
                    self.aim(url, "real", api, stream)
                    self.real_tool_round()

    def test_a_message_that_can_never_fit(self):
        for api, stream in SHAPES:
            with self.subTest(api=api, stream=stream):
                self.aim(self.url, programs.MODEL, api, stream)
                self.failed_turn("limit", "context size", message="word " * 2 * self.WINDOW)

    def test_history_that_overflows_is_summarised_once(self):
        self.aim(self.url, programs.MODEL, "openai")
        day = "The weather was mild today, so I went for a long walk along the river. "
        entries = history(12, day + "Afterwards I had soup and bread, as on most days. " * 2)
        self.seed(entries)
        options = ["--tools=none", "--max-tokens=40", "--system", self.write("system", "Be brief.")]
        envelope, trace = self.traced_turn(*options, session="s", message="And today?")
        self.assertGreater(envelope["usage"]["successful_requests"], 1)
        self.assertIn("exceeds the available context size", "".join(trace))
        kept = json.loads((self.sessions / "s.summary").read_text())
        self.assertTrue(kept["summary"] and kept["fit"] and kept["covered"] == kept["cut"], kept)
        self.assertEqual(json.loads((self.sessions / "s.json").read_text())[:-2], entries)
        envelope, trace = self.traced_turn(*options, session="s", message="Thanks.")
        self.assertEqual(envelope["usage"]["successful_requests"], 1)
        self.assertNotIn("context size", "".join(trace))
