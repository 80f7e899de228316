"""`crew serve` as a Chat Completions model."""

import base64
import json

from harness import KEY, call, refuse, say, shell
from serving import ServeTest, chat, session, user

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(20))


def deltas(*pieces, end=True):
    events = [{"choices": [{"delta": {"content": piece}}]} for piece in pieces]
    events += [{"choices": [{"delta": {}, "finish_reason": "stop"}]}] if end else []
    return {"sse": [f"data: {json.dumps(event)}" for event in events] + ["data: [DONE]"] * end}


class Whole(ServeTest):
    def test_an_answer(self):
        self.serve(say("Hello."))
        self.start_server()
        answer = self.post(chat("Hi"))
        self.assertEqual((answer.status, answer.json["object"]), (200, "chat.completion"))
        message = {"role": "assistant", "content": "Hello."}
        self.assertEqual(
            answer.json["choices"], [{"index": 0, "message": message, "finish_reason": "stop"}]
        )
        usage = answer.json["usage"]
        self.assertEqual(usage["total_tokens"], usage["prompt_tokens"] + usage["completion_tokens"])
        self.assertGreater(usage["total_tokens"], 0)
        self.assertEqual((self.requests[0].said("user"), self.requests[0].tools), (["Hi"], []))

    def test_a_request_carries_its_history_and_nothing_is_saved(self):
        self.serve(say("Mira."))
        self.start_server("--instructions", "The operator's.")
        messages = [
            {"role": "system", "content": "The client's."},
            user([{"type": "text", "text": "I am"}, {"type": "text", "text": "Mira"}]),
            {"role": "assistant", "content": "Hello."},
            user("Who am I?"),
        ]
        self.assertEqual(self.post(chat(messages=messages)).content, "Mira.")
        request = self.requests[0]
        self.assertRegex(request.said("system")[0], r"(?s)The operator's\..*The client's\.")
        self.assertEqual(request.said("user"), ["I am\nMira", "Who am I?"])
        self.assertEqual(request.said("assistant"), ["Hello."])
        self.assertFalse(self.sessions.exists())

    def test_a_session_is_the_engines(self):
        self.serve(say("One."), say("Two."), say("Three."))
        self.start_server()
        self.turn(session="notes", message="First")
        messages = [user("Not this"), {"role": "assistant", "content": "Nor this"}, user("Second")]
        self.post(chat(messages=messages), headers=session("notes"))
        self.turn(session="notes", message="Third")
        self.assertEqual(self.requests[1].said("user"), ["First", "Second"])
        self.assertEqual(self.requests[2].said("assistant"), ["One.", "Two."])
        for bad in ("../notes", "", ".hidden"):
            answer = self.post(chat(), headers=session(bad))
            self.assert_refused(answer, 400, "is not a session id")

    def test_images_come_only_as_data(self):
        self.serve(say("A dot."))
        self.start_server()
        url = "data:image/png;base64," + base64.b64encode(PNG).decode()

        def ask(url):
            parts = [
                {"type": "text", "text": "See"},
                {"type": "image_url", "image_url": {"url": url}},
            ]
            return self.post(chat(parts))

        self.assertEqual(ask(url).content, "A dot.")
        self.assertIn(url, self.requests[0].text)
        for bad in (
            self.route.url,
            self.write("dot.png", PNG).as_uri(),
            "data:image/png;base64,!!",
        ):
            self.assert_refused(ask(bad), 400, "data: URL")
        self.assertEqual(len(self.requests), 1)

    def test_many_files_cost_no_more_than_their_size(self):
        self.serve(say("Read."))
        self.start_server("--request-memory", "64")
        data = "data:text/plain;base64," + base64.b64encode(b"A line.\n" * 100).decode()
        part = {"type": "file", "file": {"filename": "notes.txt", "file_data": data}}
        self.assertEqual(self.post(chat([part] * 1000)).content, "Read.")
        self.assertEqual(self.requests[0].said("user")[0].count('name="notes.txt"'), 1000)
        self.assert_refused(self.post(chat([part] * 1001)), 400, "more than 1000 files")

    def test_what_cannot_be_done_is_refused(self):
        self.serve(say("Ok."))
        self.start_server()
        result = {"role": "tool", "tool_call_id": "1", "content": "x"}
        for body, words in (
            (chat(tools=[{"type": "function", "function": {"name": "f"}}]), "its own tools"),
            (chat(tool_choice="required"), "its own tools"),
            (chat(messages=[result, user("Hi")]), "messages[0]: this server runs its own tools"),
            (chat(n=2), "'n' is not supported"),
            (chat(stop=["x"]), "'stop' is not supported"),
            (chat(response_format={"type": "json_object"}), "--schema"),
            (chat(stream="yes"), "'stream' must be"),
            (chat(messages=[]), "must end with"),
            (chat(messages=[user("Hi"), {"role": "assistant", "content": "So"}]), "must end with"),
            (chat(messages=[user(7)]), "'content' must be"),
            (chat(" "), "the message is empty"),
            ({"messages": [user("Hi")]}, "'model' is missing"),
            ("[]", "not a JSON object"),
            ('{"model":', "ends too early"),
        ):
            self.assert_refused(self.post(body), 400, words)
        self.assert_refused(self.post(chat(model="gpt-9")), 404, "only crew")
        self.assertEqual(self.requests, [])

    def test_a_client_sets_nothing_of_the_route(self):
        self.serve(say("Ok."))
        self.start_server("--temperature", "0.5")
        answer = self.post(chat(temperature=2, max_tokens=1, tools=[], n=1, unheard_of="x"))
        self.assertEqual(answer.headers["X-Crew-Ignored"], "temperature, max_tokens")
        self.assertEqual(self.requests[0].json["temperature"], 0.5)
        self.assertNotIn("max_tokens", self.requests[0].json)

    def test_failures_get_a_fitting_status(self):
        for reply, options, status, code in (
            (refuse(401, f"bad key {KEY}"), [], 502, "auth"),
            (refuse(429, "slow down"), [], 429, "rate_limit"),
            (refuse(500, "oops"), [], 502, "route"),
            (say("Late.", delay_s=60), ["--timeout", "0.5"], 504, "timeout"),
        ):
            self.serve(reply)
            self.start_server("--retries", "0", *options)
            for stream in (False, True):
                answer = self.post(chat(stream=stream))
                self.assertEqual((answer.status, answer.json["error"]["code"]), (status, code))
            outcome = self.stop_server()
            self.assertEqual(
                (outcome.status, outcome.stderr.count("a call of crew failed")), (0, 2)
            )

    def test_a_failure_after_a_tool_is_not_to_be_resent(self):
        self.serve(shell("true"), refuse(500, "oops"))
        self.start_server("--tools", "run_shell", "--retries", "0")
        answer = self.post(chat())
        self.assert_refused(answer, 502, "1 tool call had already run")
        self.assertEqual(answer.headers["X-Should-Retry"], "false")

    def test_an_unfinished_answer_is_marked(self):
        self.serve(call("get_working_folder"), say("So far."))
        self.start_server("--tools", "get_working_folder", "--max-iter", "1")
        choice = self.post(chat()).json["choices"][0]
        self.assertEqual((choice["finish_reason"], choice["stopped"]), ("length", "max_iter"))


class Streams(ServeTest):
    def test_words_come_as_they_are_said_and_usage_last(self):
        self.serve(deltas("\nOne", " two", " \n"))
        self.start_server()
        answer = self.post(chat(stream=True, stream_options={"include_usage": True}))
        *words, end, usage = answer.events
        self.assertEqual(
            [event["choices"][0]["delta"] for event in words],
            [{"role": "assistant", "content": "One"}, {"content": " two"}],
        )
        self.assertEqual(end["choices"][0]["finish_reason"], "stop")
        self.assertEqual((usage["choices"], "usage" in usage), ([], True))
        self.assertTrue(answer.text.endswith("data: [DONE]\n\n"))

    def test_usage_unasked_needs_no_chunk_of_its_own(self):
        self.serve(say("Ok."))
        self.start_server()
        events = self.post(chat(stream=True)).events
        self.assertTrue(all(event["choices"] for event in events))
        self.assertGreater(events[-1]["usage"]["total_tokens"], 0)

    def test_a_key_in_pieces_stays_hidden(self):
        self.serve(deltas("It is ", *KEY, ". Not ", KEY[:5]))
        self.start_server()
        self.assertEqual(self.post(chat(stream=True)).content, f"It is [key]. Not {KEY[:5]}")

    def test_words_before_a_call_are_set_apart(self):
        self.serve(say("Let me see.") | call("get_working_folder"), say("Here."))
        self.start_server("--tools", "get_working_folder")
        self.assertEqual(self.post(chat(stream=True)).content, "Let me see.\n\nHere.")

    def test_the_route_streams_only_for_a_client_that_does(self):
        self.serve(say("Ok."))
        self.start_server()
        for streams in (False, True, False):
            self.assertEqual(self.post(chat(stream=streams)).content, "Ok.")
        self.assertEqual([r.json["stream"] for r in self.requests], [False, True, False])

    def test_a_route_that_refuses_to_stream_is_asked_to_only_once(self):
        self.serve(refuse(400, "stream is not supported"), say("Ok."))
        self.start_server()
        for _ in range(2):
            self.assertEqual(self.post(chat(stream=True)).content, "Ok.")
        self.assertEqual([r.json["stream"] for r in self.requests], [True, False, False])

    def test_a_route_that_does_not_stream(self):
        self.serve(say("All at once."))
        self.start_server("--no-stream")
        self.assertEqual(self.post(chat(stream=True)).content, "All at once.")
        self.assertFalse(self.requests[0].json["stream"])

    def test_a_reply_that_breaks_off_is_an_error_and_is_not_saved(self):
        self.serve(deltas("Half an", end=False), say("Another."))
        self.start_server()
        answer = self.post(chat(stream=True), headers=session("notes"))
        self.assertEqual(answer.content, "Half an")
        self.assertIn("the answer broke off", answer.events[-1]["error"]["message"])
        self.assertNotIn("[DONE]", answer.text)
        self.assertTrue(answer.is_cut)
        self.assertEqual(list(self.sessions.glob("*.json")), [])
        self.assertIn("a call of crew failed: the answer broke off", self.stop_server().stderr)

    def test_long_work_gets_keep_alives(self):
        self.serve(shell("until [ -e go ]; do sleep 0.01; done"), say("Done."))
        self.start_server("--tools", "run_shell", "--client-timeout", "3")
        response = self.send(chat(stream=True)).getresponse()
        self.assertEqual(response.readline(), b": keep-alive\n")
        self.write("go", "")
        self.assertIn(b'"content":"Done."', response.read())


class Crews(ServeTest):
    def test_each_crew_is_a_model(self):
        self.serve(lambda request: say("poem" if "A poem" in request.text else "other"))
        poet = self.project("one", {"description": "A poem on {topic}"}, name="Poet Crew")
        self.start_server(*poet, *self.project("notes", {"description": "Note {message}"}))
        models = [model["id"] for model in self.get("/v1/models").json["data"]]
        self.assertEqual(models, ["Poet_Crew", "notes", "crew"])
        self.assertEqual(self.get("/v1/models/notes").json["id"], "notes")
        self.assertEqual(self.post(chat("tea", model="Poet_Crew")).content, "poem")
        self.assertIn("A poem on tea", self.requests[0].text)
        self.assertEqual(self.post(chat("tea", model="notes")).content, "other")

    def test_only_the_last_task_is_streamed(self):
        self.serve(deltas("Draft"), deltas("Fin", "al"))
        self.start_server(*self.project("p", {"description": "{a}"}, {"description": "Edit"}))
        events = self.post(chat(model="p", stream=True)).events
        words = [event["choices"][0]["delta"].get("content") for event in events]
        self.assertEqual(words, ["Fin", "al", None])

    def test_an_answer_that_may_be_refused_is_sent_only_once_it_stands(self):
        self.serve(deltas("No JSON"), deltas('{"a":', "1}"))
        task = {"description": "{a}", "output_json": {"type": "object", "required": ["a"]}}
        self.start_server(*self.project("p", task))
        self.assertEqual(json.loads(self.post(chat(model="p", stream=True)).content), {"a": 1})

    def test_a_crew_with_several_open_inputs_is_no_model(self):
        self.serve(say("Ok."))
        self.start_server(*self.project("p", {"description": "{a} {b}"}))
        self.assertEqual([model["id"] for model in self.get("/v1/models").json["data"]], ["crew"])
        self.assert_refused(self.post(chat(model="p")), 400, "--message-input")

    def test_a_message_cannot_choose_a_path(self):
        self.serve(say("Text."))
        self.start_server(*self.project("p", {"description": "{a}", "output_file": "out/{a}.md"}))
        for bad in ("../x", "sub/x", ".profile", "x.sh\n"):
            self.assert_refused(self.post(chat(bad, model="p")), 400, "a file is named after")
        self.assertEqual(self.post(chat("green tea", model="p")).content, "Text.")
        self.assertEqual([path.name for path in (self.work / "out").iterdir()], ["green tea.md"])

    def test_two_crews_of_one_name(self):
        self.serve(say("Ok."))
        crews = [
            *self.project("a/p", {"description": "{a}"}),
            *self.project("b/p", {"description": "{a}"}),
        ]
        outcome = self.crew("serve", "--listen", "unix:socket", *crews)
        self.assertEqual(outcome.status, 2)
        self.assertIn("another crew is named p", outcome.stderr)
