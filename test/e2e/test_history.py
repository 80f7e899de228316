"""Conversations that outgrow --history-bytes or the model's window."""

import json

from harness import CrewTest, refuse, say, shell

OVERFLOW = refuse(400, "This model's maximum context length is 8192 tokens.")


def is_summary(request):
    return "Summarise the notes" in request.text


class History(CrewTest):
    def make_session(self, count, size=200):
        roles = ("user", "assistant")
        self.entries = [
            {"role": roles[i % 2], "content": f"<{i}>".ljust(size, ".")} for i in range(count)
        ]
        self.save()

    def save(self):
        self.sessions.mkdir(parents=True, exist_ok=True)
        (self.sessions / "s.json").write_text(json.dumps(self.entries, indent=2))

    def serve_window(self, window, summary=None, api="openai"):
        def answer(request):
            if len(request.raw) > window:
                return OVERFLOW
            return (summary or say("THE GIST")) if is_summary(request) else say("Fine.")

        self.serve(answer, api=api)

    def next_turn(self, *options, message="Go."):
        self.requests.clear()
        self.turn(*options, session="s", message=message)
        return self.requests[-1]

    def test_2000_messages_in_a_100_kb_window(self):
        for api in ("openai", "anthropic", "responses"):
            self.make_session(2000)
            (self.sessions / "s.summary").unlink(missing_ok=True)
            self.serve_window(100_000, api=api)
            last = self.next_turn(message="The new question")
            self.assertIn("THE GIST", last.said("user")[0])
            self.assertEqual(
                last.steps[-2:],
                [("assistant", self.entries[-1]["content"]), ("user", "The new question")],
            )
            read = "".join(r.text for r in self.requests if len(r.raw) <= 100_000)
            self.assertEqual([i for i in range(2000) if read.count(f"<{i}>") != 1], [])
            self.assertEqual(read.count("The new question"), 1)
            self.assertLess(len(self.requests), 14)
            following = self.next_turn()
            self.assertEqual(
                (len(self.requests), following.steps[: len(last.steps)]), (1, last.steps)
            )
            self.assertEqual(
                json.loads((self.sessions / "s.json").read_text())[:2000], self.entries
            )

    def test_the_cut_moves_in_big_steps(self):
        self.make_session(50)
        self.serve_window(10**9)
        counts = []
        for _ in range(12):
            self.next_turn("--history-bytes", "10000", message="m" * 995)
            counts.append(len(self.requests))
        self.assertEqual(counts, [1, 2, 1, 1, 1, 1, 1, 2, 1, 1, 1, 1])

    def test_a_stale_or_torn_summary_is_discarded(self):
        self.make_session(100)
        self.serve_window(10**9)
        self.next_turn("--history-bytes", "5000")
        self.entries[0]["content"] = "Edited"
        self.save()
        self.next_turn("--history-bytes", "5000")
        self.assertIn("Edited", self.requests[0].text)
        self.assertNotIn("THE GIST", self.requests[0].text)
        (self.sessions / "s.summary").write_text('{"format":1,"cut":')
        self.next_turn("--history-bytes", "5000")
        self.assertIn("Edited", self.requests[0].text)

    def test_raising_the_limit_replays_everything(self):
        self.make_session(100)
        self.serve_window(10**9)
        self.next_turn("--history-bytes", "5000")
        self.assertEqual(len(self.next_turn().said("user")), 52)

    def test_a_failed_summary_falls_back_to_trimming_for_now(self):
        self.make_session(100)
        self.serve_window(10**9, summary=refuse(400, "no"))
        self.assertIn(
            "history is missing", self.next_turn("--history-bytes", "5000").said("user")[0]
        )
        self.serve_window(10**9)
        self.assertNotIn("missing", self.next_turn("--history-bytes", "5000").text)

    def test_trim(self):
        self.make_session(100)
        self.serve_window(10**9)
        last = self.next_turn(
            "--history=trim", "--history-bytes=5000", "--replay=text", "--no-save"
        )
        self.assertEqual((len(self.requests), len(last.said("user"))), (1, 1))
        self.assertIn("88 earlier messages", last.text)
        self.assertFalse((self.sessions / "s.summary").exists())

    def test_one_message_larger_than_the_window_is_summarised_in_pieces(self):
        self.make_session(2, size=50_000)
        self.serve_window(20_000)
        self.assertIn("THE GIST", self.next_turn().text)
        self.next_turn()
        self.assertEqual(len(self.requests), 1)

    def test_a_message_that_can_never_fit(self):
        self.make_session(20)
        self.serve_window(20_000)
        self.failed_turn("limit", "the message is too long", session="s", message="x" * 30_000)
        self.assertEqual((len(self.next_turn().said("user")), len(self.requests)), (11, 1))

    def test_what_means_overflow(self):
        self.make_session(20)
        for reply in (
            refuse(400, "Bad.", code="context_length_exceeded"),
            refuse(400, "prompt is too long: 201000 tokens > 200000 maximum"),
            refuse(
                400, "The input token count (9) exceeds the maximum number of tokens allowed (8)."
            ),
            refuse(500, "Context size has been exceeded."),
            {"json": {"error": {"message": "Your input exceeds the context window."}}},
            {"status": 413},
            {"status": 400},
        ):
            (self.sessions / "s.summary").unlink(missing_ok=True)
            self.serve(reply, say("THE GIST"), say("Fine."))
            self.assertIn("THE GIST", self.next_turn().text)
        self.serve(refuse(429, "Too many tokens for the context window this minute"), say("Fine."))
        self.assertEqual(self.next_turn().raw, self.requests[0].raw)

    def test_one_odd_refusal_does_not_cramp_a_session(self):
        self.make_session(4)
        self.serve({"status": 400}, say("Fine."))
        self.next_turn()
        self.serve(say("Fine."))
        self.assertEqual((len(self.next_turn().said("user")), len(self.requests)), (4, 1))

    def test_a_summary_that_does_not_fit_is_shortened_for_good(self):
        self.make_session(100)
        self.serve_window(6000, summary=say("gist " * 1100))
        self.assertIn("gist", self.next_turn().text)
        self.assertIn("<99>", self.next_turn().text)
        self.assertEqual(len(self.requests), 1)

    def test_older_tool_results_are_elided(self):
        def answer(request):
            done = len(request.said("result"))
            if len(request.raw) > 30_000:
                return OVERFLOW
            return (
                shell(f"echo ran >> log; printf 'r{done}%012000d' 0") if done < 4 else say("Fine.")
            )

        self.serve(answer)
        results = self.next_turn().said("result")
        self.assertIn("elided", results[0])
        self.assertEqual(
            (results[-1], (self.work / "log").read_text()), ("r3" + "0" * 12000, "ran\n" * 4)
        )

    def test_a_single_result_that_does_not_fit_is_shortened(self):
        big = shell("printf 'start%030000dend' 0")
        self.serve(
            lambda r: OVERFLOW if len(r.raw) > 5000 else say("Fine.") if r.said("result") else big
        )
        self.assertRegex(self.next_turn().said("result")[0], r"(?s)^start.*elided.*end$")
