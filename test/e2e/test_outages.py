"""--fallback and --idle-timeout."""

import json
import socket
import threading

from harness import KEY, MODEL, NEEDS_FULL_BUILD, CrewTest, call, longer_and_longer, refuse, say

DOWN = refuse(503, "down for repairs")
LOOK = call("get_working_folder")


class OutageCase(CrewTest):
    def spare(self, *script):
        route = self.listen(script)
        self.env |= {"ANTHROPIC_BASE_URL": route.origin, "ANTHROPIC_API_KEY": "spare-key-123"}
        self.env["CREW_FALLBACK"] = "anthropic/spare"
        return route


class Fallbacks(OutageCase):
    def test_only_an_outage_is_a_reason(self):
        for failure, tries in [
            (DOWN, 2),
            (refuse(429, "slow down"), 2),
            (refuse(429, "slow down", {"retry-after": 86400}), 1),
            (refuse(429, "spent", code="insufficient_quota"), 1),
            ({"drop": True}, 2),
        ]:
            self.serve(failure)
            self.spare(say("Spare."))
            envelope = self.turn("--retries", "1")
            self.assertEqual(
                (envelope["result"], envelope["model"], len(self.requests)),
                ("Spare.", "spare", tries),
            )
        stopped = {"choices": [{"message": {}, "finish_reason": "content_filter"}]}
        for failure, kind in [
            ({"json": stopped}, "refused"),
            (refuse(400, "no", code="content_filter"), "refused"),
            (refuse(500, "no", code="content_policy_violation"), "refused"),
            (refuse(200, "The prompt was flagged."), "refused"),
            (refuse(401, "no"), "auth"),
            (refuse(404, "no"), "route"),
        ]:
            self.serve(failure)
            spare = self.spare(say("Never."))
            self.failed_turn(kind, "")
            self.assertEqual(spare.requests, [])

    def test_a_turn_goes_on_in_another_dialect(self):
        made = {"id": "old:id", "function": {"name": "get_working_folder", "arguments": "{}"}}
        message = {"reasoning_content": "old thought", "tool_calls": [made]}
        self.serve({"json": {"choices": [{"message": message}]}}, DOWN)
        spare = self.spare(LOOK, say("Done."))
        trace = self.work / "trace"
        own = ["--header", "X-Auth: first-secret", "--extra-body", '{"user":"first"}']
        own += ["--base-url", self.route.url, "--key-file", self.write("key", KEY)]
        self.turn("--retries", "0", "--trace", trace, *own)
        self.assertEqual((len(self.requests), len(spare.requests)), (2, 2))
        self.assertEqual(spare.requests[0].said("result"), self.requests[1].said("result"))
        for request in spare.requests:
            self.assertNotRegex(f"{request.text}{request.headers}", f"old:id|thought|first|{KEY}")
            self.assertEqual(request.headers["x-api-key"], "spare-key-123")
        self.assertNotIn("spare-key", str(self.requests[1].headers))
        events = [json.loads(line)["event"] for line in trace.read_text().splitlines()]
        self.assertEqual((events.count("tool_call"), events.count("warning")), (2, 1))

    def test_thinking_stays_with_the_model_that_thought_it(self):
        blocks = [
            {"type": "thinking", "thinking": "hm", "signature": "sealed"},
            {"type": "tool_use", "id": "toolu_1", "name": "get_working_folder", "input": {}},
        ]
        self.serve({"json": {"content": blocks}}, DOWN, DOWN, api="anthropic")
        other = self.listen([say("Done.")])
        options = ["--retries=0", "--fallback=second", "--fallback=gemini/gemini-x"]
        envelope = self.turn(*options, env={"GEMINI_BASE_URL": other.url})
        self.assertEqual(envelope["model"], "gemini-x")
        self.assertEqual([r.json["model"] for r in self.requests], [MODEL, MODEL, "second"])
        self.assertEqual(["sealed" in r.text for r in self.requests], [False, True, False])
        self.assertEqual(self.requests[2].headers["x-api-key"], KEY)
        self.assertNotRegex(other.requests[0].text, "sealed|toolu_1")
        self.assertIn("skip_thought_signature_validator", other.requests[0].text)

    def test_the_first_route_stands_in_for_its_fallback(self):
        self.serve(DOWN, say("Back."))
        self.spare(LOOK, DOWN)
        self.assertEqual(self.turn("--retries=0")["model"], MODEL)

    def test_when_all_fail_each_cause_is_told(self):
        self.serve(DOWN)
        self.spare(refuse(401, "stale key"))
        self.assertIn("down for repairs", self.failed_turn("auth", "stale key")["result"])

    def test_mistakes_are_found_before_any_request(self):
        self.serve(say("Never."))
        self.failed_turn("usage", "work", "--fallback", "@work")
        self.failed_turn("config", "GROQ_API_KEY", "--fallback", "groq/m")
        self.assertEqual(self.requests, [])

    @NEEDS_FULL_BUILD
    def test_a_crews_agent_with_a_route_of_its_own(self):
        self.serve(say("First."))
        own = self.listen([DOWN])
        llm = {"model": "openai/own", "base_url": own.url, "api_key": "own-key-123", "seed": 7}
        llm["default_headers"] = {"X-Own": "own-header"}
        persona = {"role": "r", "goal": "g", "backstory": "b"}
        self.write("agents/a.jsonc", persona)
        self.write("agents/b.jsonc", persona | {"llm": llm})
        tasks = [{"name": n, "description": "d", "expected_output": "e", "agent": n} for n in "ab"]
        self.write("crew.jsonc", {"name": "c", "agents": ["a", "b"], "tasks": tasks})
        spare = self.spare(say("Second."))
        envelope = self.crew("run", "--json").envelope
        self.assertEqual([task["model"] for task in envelope["tasks"]], [MODEL, "spare"])
        self.assertEqual(envelope["model"], "spare")
        self.assertNotRegex(f"{spare.requests[0].headers}{spare.requests[0].text}", "own-|seed")

    @NEEDS_FULL_BUILD
    def test_doctor_lets_no_fallback_hide_a_fault(self):
        self.serve(DOWN)
        self.spare(LOOK, say("Done."))
        outcome = self.crew("doctor")
        self.assertEqual(outcome.status, 1)
        self.assertRegex(outcome.stdout, "(?s)down for repairs.*spare answers")


class Silence(OutageCase):
    def stalling(self, events):
        """A route that begins a stream for its first request, and never ends it."""
        server = socket.create_server(("127.0.0.1", 0))
        self.addCleanup(server.close)

        def begin():
            connection, _ = server.accept()
            self.addCleanup(connection.close)
            connection.recv(65536)
            connection.sendall(f"HTTP/1.1 200 OK\r\n\r\ndata: {json.dumps(events)}\n\n".encode())

        threading.Thread(target=begin, daemon=True).start()
        self.env["OPENAI_BASE_URL"] = f"http://127.0.0.1:{server.getsockname()[1]}/v1"
        self.env["OPENAI_MODEL"] = MODEL

    def test_a_stream_that_never_begins_is_resent(self):
        for seconds in longer_and_longer(1):
            self.serve(say("Late.", delay_s=600), say("Prompt."))
            outcome = self.crew("--stream", f"--idle-timeout={seconds}", "--", "", "Go.")
            if outcome.envelope.get("error") != "timeout":
                break
        self.assertEqual((outcome.status, outcome.envelope["is_error"]), (0, False), outcome)
        self.assertEqual(outcome.result, "Prompt.")

    def test_a_stream_that_stalls(self):
        half = {"choices": [{"delta": {"content": "Half"}}]}
        self.stalling(half)
        self.failed_turn("timeout", "0.2 s (--idle-timeout)", "--idle-timeout=0.2", "--retries=0")
        self.stalling(half)
        self.spare(say("Whole."))
        self.assertEqual(self.turn("--idle-timeout=0.2", "--retries=0")["result"], "Whole.")

    def test_silence_after_the_end_loses_nothing(self):
        self.stalling({"choices": [{"delta": {"content": "All."}, "finish_reason": "stop"}]})
        self.assertEqual(self.turn("--idle-timeout=0.2", "--retries=0")["result"], "All.")

    def test_a_whole_reply_may_take_longer(self):
        self.serve(say("Slow.", delay_s=0.3))
        self.assertEqual(self.turn("--idle-timeout=0.05", "--retries=0")["result"], "Slow.")
