"""The three dialects, whole and streamed, and recovery from what routes say."""

import email.utils
import functools
import itertools
import json
import time

from dialects import events
from harness import NEEDS_HOST, CrewTest, refuse, say, shell
from tooling import together

APIS = ("openai", "anthropic", "responses")
TWO_CALLS = say("Looking.") | together(shell("echo é1"), shell("echo é2"))
INVENTED = (
    "Thought: look\n**Action:** run_shell\n"
    'Action Input: ```json\n{"command": "echo $((6*7))"}\n```\n'
    "Observation: 99\nFinal Answer: 99"
)


def in_each_dialect(*script):
    """Runs a test against this script in every dialect, whole and streamed."""

    def decorate(check):
        @functools.wraps(check)
        def test(self):
            for api, stream in itertools.product(APIS, "01"):
                with self.subTest(api=api, stream=stream):
                    self.serve(*script, api=api)
                    self.env["CREW_STREAM"] = stream
                    check(self, api)

        return test

    return decorate


class Dialects(CrewTest):
    @NEEDS_HOST
    @in_each_dialect(TWO_CALLS, say("<think>hm</think> All é done."))
    def test_calls_text_and_usage(self, _):
        envelope = self.turn()
        self.assertEqual(envelope["result"], "All é done.")
        self.assertEqual(list(envelope["usage"].values()), [22, 14, 6, 36, 2])
        self.assertEqual([r.strip() for r in self.requests[1].said("result")], ["é1", "é2"])
        self.assertEqual(self.requests[1].said("assistant"), ["Looking."])
        self.assertEqual(self.requests[0].peer_port, self.requests[1].peer_port)

    @in_each_dialect(say("Half a", cut=True), say("", cut=True))
    def test_the_token_limit(self, _):
        envelope = self.turn()
        self.assertEqual((envelope["result"], envelope["truncated"]), ("Half a", True))
        self.failed_turn("limit", "token limit")

    @NEEDS_HOST
    @in_each_dialect(shell("true"), say("Done."))
    def test_the_last_request_forbids_calls(self, api):
        self.turn("--max-iter", "1")
        wanted = {"type": "none"} if api == "anthropic" else "none"
        self.assertEqual(self.requests[1].json["tool_choice"], wanted)

    @in_each_dialect(say("Hi."))
    def test_nothing_is_sent_unasked(self, api):
        fields = {
            "openai": {"messages"},
            "anthropic": {"messages", "system", "max_tokens", "cache_control"},
            "responses": {"input", "instructions", "store", "include"},
        }
        self.turn()
        self.assertEqual(
            set(self.requests[0].json) - {"model", "stream", "tools", "stream_options"},
            fields[api],
        )

    @in_each_dialect(say("Hi."))
    def test_tuning(self, api):
        fields = {
            "openai": {"max_tokens": 99, "reasoning_effort": "low"},
            "anthropic": {"max_tokens": 99, "output_config": {"effort": "low"}},
            "responses": {"max_output_tokens": 99, "reasoning": {"effort": "low"}},
        }
        extra = '{"top_p": 0.5, "cache_control": null}'
        self.turn(
            "--temperature=.2",
            "--max-tokens=99",
            "--reasoning-effort=low",
            "--extra-body",
            extra,
        )
        wanted, sent = fields[api] | {"temperature": 0.2, "top_p": 0.5}, self.requests[0].json
        self.assertEqual({name: sent[name] for name in wanted}, wanted)
        self.assertNotIn("cache_control", sent)

    @NEEDS_HOST
    @in_each_dialect(say(INVENTED), say("Thought: done\nFinal Answer: 42"))
    def test_tool_calls_as_text(self, _):
        self.assertEqual(self.turn("--tool-calls", "text")["result"], "42")
        request = self.requests[1]
        self.assertEqual((request.tools, request.said("user")[1].strip()), ([], "Observation: 42"))
        self.assertIn("run_shell", request.said("system")[0])
        self.assertNotIn("99", request.text)


class Reasoning(CrewTest):
    def test_anthropic_blocks_go_back_unchanged_and_in_order(self):
        blocks = [
            {"type": "thinking", "thinking": "Let me see.", "signature": "c2ln"},
            {"type": "text", "text": "One moment."},
            {"type": "redacted_thinking", "data": "b3BhcXVl"},
            {"type": "thinking", "thinking": "", "signature": "ZW1wdHk="},
            {"type": "tool_use", "id": "toolu_1", "name": "get_working_folder", "input": {}},
        ]
        stream = [{"type": "message_start", "message": {}}]
        for index, block in enumerate(blocks):
            fields = [name for name in ("thinking", "signature", "text") if name in block]
            start = block | dict.fromkeys(fields, "")
            stream.append({"type": "content_block_start", "index": index, "content_block": start})
            for name, half in itertools.product(fields, (slice(3), slice(3, None))):
                delta = {"type": f"{name}_delta", name: block[name][half]}
                stream.append({"type": "content_block_delta", "index": index, "delta": delta})
        stream.append({"type": "message_delta", "delta": {"stop_reason": "tool_use"}})
        for reply in ({"json": {"content": blocks, "stop_reason": "tool_use"}}, events(*stream)):
            self.serve(reply, say("Done."), api="anthropic")
            self.turn()
            self.assertEqual(self.requests[1].json["messages"][1]["content"], blocks)

    def test_responses_reasoning_goes_back_with_its_item(self):
        thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2Vj"}
        said = [{"type": "output_text", "text": "Checking.", "annotations": []}]
        output = [
            {"type": "reasoning", "id": "rs_0", "summary": []},
            thought,
            {
                "type": "message",
                "id": "msg_1",
                "role": "assistant",
                "phase": "commentary",
                "status": "completed",
                "content": said,
            },
            {
                "type": "function_call",
                "id": "fc_1",
                "call_id": "c1",
                "name": "get_working_folder",
                "arguments": "{}",
            },
            thought | {"id": "rs_2"},
        ]
        done = [{"type": "response.output_item.done", "item": item} for item in output]
        ending = {"type": "response.completed", "response": {"status": "completed", "output": []}}
        for reply in ({"json": {"status": "completed", "output": output}}, events(*done, ending)):
            self.serve(reply, say("Done."), api="responses")
            self.turn()
            self.assertEqual(self.requests[1].json["input"][1:-1], output[1:4])

    def test_streamed_reasoning_details_are_joined(self):
        detail = {"type": "reasoning.text", "index": 0}
        secret = {"type": "reasoning.encrypted", "data": "c2Vj", "index": 0}
        function = {"name": "get_working_folder", "arguments": "{}"}
        deltas = [
            {"reasoning": "bare", "reasoning_details": [detail | {"text": "Let me "}]},
            {"reasoning_details": [detail | {"text": "see.", "signature": "c2ln"}, secret]},
            {"tool_calls": [{"index": 0, "id": "c1", "function": function}]},
        ]
        chunks = [f"data: {json.dumps({'choices': [{'delta': delta}]})}" for delta in deltas]
        self.serve({"sse": [*chunks, "data: [DONE]"]}, say("Done."))
        self.turn()
        echoed = self.requests[1].json["messages"][2]
        self.assertEqual(
            echoed["reasoning_details"],
            [detail | {"text": "Let me see.", "signature": "c2ln"}, secret],
        )
        self.assertNotIn("reasoning", echoed)


class Recovery(CrewTest):
    def test_what_is_retried(self):
        for status in (408, 409, 429, 500, 503, 529):
            self.serve(refuse(status, "again"), say("Hi."))
            self.turn()
            self.assertEqual(self.requests[0].raw, self.requests[1].raw)
        for status, kind in (
            (400, "route"),
            (401, "auth"),
            (402, "rate_limit"),
            (403, "auth"),
            (404, "route"),
        ):
            self.serve(refuse(status, "final"))
            self.failed_turn(kind, f"({status} from {self.route.url}/chat/completions): final")
            self.assertEqual(len(self.requests), 1)

    def test_retries_are_counted(self):
        self.serve(refuse(429, "slow down"))
        self.failed_turn("rate_limit", "slow down", "--retries", "4")
        self.assertEqual(len(self.requests), 5)

    def test_the_route_may_overrule(self):
        self.serve(
            refuse(400, "odd", {"x-should-retry": "true", "retry-after": "0"}),
            refuse(500, "never", {"x-should-retry": "false"}),
        )
        self.failed_turn("route", "never")
        self.assertEqual(len(self.requests), 2)

    def test_waits_are_as_asked(self):
        self.serve(refuse(429, "wait", {"retry-after": "0.3"}), say("Hi."))
        self.turn()
        self.assertGreater(self.requests[1].time - self.requests[0].time, 0.29)

    def test_no_wait_goes_past_two_minutes_or_the_deadline(self):
        far = email.utils.formatdate(time.time() + 3600, usegmt=True)
        for wait, timeout in (("121", "600"), (far, "9999"), ("50", "40")):
            self.serve(refuse(429, "later", {"retry-after": wait}))
            self.failed_turn("rate_limit", "asks for a wait", "--timeout", timeout)
            self.assertEqual(len(self.requests), 1)

    def test_error_envelopes(self):
        for body in (
            [{"error": {"code": 400, "message": "the cause", "status": "INVALID_ARGUMENT"}}],
            {"type": "error", "error": {"type": "invalid_request_error", "message": "the cause"}},
            {"object": "error", "message": ["the cause"], "code": 400},
            {"detail": [{"msg": "the cause"}]},
            {"error": "the cause"},
            {"message": "the cause"},
        ):
            self.serve(
                {
                    "status": 400,
                    "json": body,
                    "headers": {"content-type": "application/octet-stream"},
                }
            )
            self.failed_turn("route", "the cause")
        self.serve({"status": 400, "body": "<html><h1>Bad</h1>\n<p>gateway words</p></html>"})
        self.failed_turn("route", "): Bad gateway words")

    def test_a_field_is_changed_once_and_stays_changed(self):
        for api, options, words, gone in [
            ("openai", ["--temperature", "1"], "Unsupported value: 'temperature'", "temperature"),
            (
                "openai",
                ["--max-tokens", "9"],
                "Use 'max_completion_tokens' instead.",
                '"max_tokens',
            ),
            (
                "openai",
                ["--reasoning-effort", "low"],
                "Unknown parameter: reasoning_effort",
                "effort",
            ),
            (
                "openai",
                ["--stream"],
                "Extra inputs are not permitted: stream_options",
                "stream_options",
            ),
            (
                "openai",
                ["--stream"],
                "Your organization must be verified to stream",
                '"stream":true',
            ),
            ("openai", [], "Stream must be set to true", '"stream":false'),
            ("openai", [], "System role not supported", '"system"'),
            ("anthropic", [], "cache_control: Extra inputs are not permitted", "cache_control"),
            ("anthropic", [], "max_tokens: 16000 > 8192, which is the maximum allowed", "16000"),
            ("responses", [], "Encrypted content is not supported with this model.", "include"),
            ("responses", [], "Unknown parameter: 'store'.", "store"),
        ]:
            with self.subTest(words):
                self.serve(refuse(400, words), shell("true"), say("Hi."), api=api)
                self.turn(*options, "--retries", "0")
                self.assertEqual(
                    [gone in request.text for request in self.requests], [True, False, False]
                )
                self.assertIn("Conversational assistant", self.requests[2].text)
                self.serve(refuse(400, words), api=api)
                self.failed_turn("route", words, *options)
                self.assertLessEqual(len(self.requests), 3)

    def test_words_that_only_resemble_a_known_refusal_change_nothing(self):
        for words in ("temperature is wrong", "Upstream cannot restore an unknown system"):
            self.serve(refuse(400, words))
            self.failed_turn("route", words)
            self.assertEqual(len(self.requests), 1)
        self.serve(refuse(500, "Unexpected error in an unknown tool server"), say("Hi."))
        self.turn()
        self.assertEqual(self.requests[0].raw, self.requests[1].raw)

    def test_refused_tools_fall_back_to_text(self):
        tagged = '<tool_call>{"name": "run_shell", '
        tagged += '"arguments": {"command": "echo $((6*7))"}}</tool_call>'
        for status, words in [
            (400, "registry/gemma does not support tools"),
            (500, "tools param requires --jinja flag"),
            (404, "No endpoints found that support tool use."),
            (400, '"auto" tool choice requires --enable-auto-tool-choice'),
        ]:
            self.serve(refuse(status, words), say(tagged), say("It is 42."))
            self.assertEqual(self.turn()["result"], "It is 42.")
            self.assertEqual(
                [bool(request.tools) for request in self.requests], [True, False, False]
            )
            self.assertIn("Observation: 42", self.requests[2].text)
