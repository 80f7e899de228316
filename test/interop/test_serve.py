"""Real clients of `crew serve`, which runs in the scratch image; and nginx in front of it."""

import base64
import json
import re
import ssl
import subprocess
import threading

import programs  # First: it puts test/e2e on the path.
from harness import HUNG_S, call, refuse, say, wait_for
from image import ImageTest
from pki import AUTHORITY, LOOPBACK, Pki, reserve_port, serve
from serving import TOKEN, user

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(20))
BROKEN = {"sse": ['data: {"choices": [{"delta": {"content": "Half"}}]}']}
A_TOOL = ("--tools", "get_working_folder")
# Ports decide where each lands: enough of them that neither replica goes without.
SESSIONS = [f"user-{number:02}" for number in range(40)]
(NGINX,) = re.findall(r"(?s)```nginx\n(.*?)```", (programs.ROOT / "docs/deploy.md").read_text())


def spent(prompt, completion, *pieces):
    """A streamed reply that tells its usage."""
    events = [{"choices": [{"delta": {"content": piece}}]} for piece in pieces]
    events.append({"choices": [{"delta": {}, "finish_reason": "stop"}]})
    usage = {"prompt_tokens": prompt, "completion_tokens": completion}
    events.append({"choices": [], "usage": usage})
    return {"sse": [f"data: {json.dumps(event)}" for event in events] + ["data: [DONE]"]}


def words_of(chunks):
    return [choice.delta.content for c in chunks for choice in c.choices if choice.delta.content]


def image_of(png):
    url = "data:image/png;base64," + base64.b64encode(png).decode()
    return {"type": "image_url", "image_url": {"url": url}}


def sessions_in(folder):
    return [path.stem for path in folder.glob("*.json")]


def all_that_the_user_said(request):
    return say(" ".join(request.said("user")))


class Served(ImageTest):
    def poets(self):
        """A crew of two tasks, whose one input is its topic."""
        tasks = [{"description": text} for text in ("A poem on {topic}", "Polish it")]
        return self.project("poets", *tasks)

    def gate(self):
        """For a route to wait at."""
        gate = threading.Event()
        self.addCleanup(gate.set)
        return gate


class SdkTest(Served):
    @classmethod
    def setUpClass(cls):
        cls.sdk = programs.openai_sdk()

    def open_client(self, url, **options):
        """It checks every answer against the SDK's own types."""
        self.http = self.sdk.DefaultHttpxClient(trust_env=False, base_url=url, **options)
        self.client = self.sdk.OpenAI(
            base_url=f"{url}/v1",
            api_key=TOKEN,
            http_client=self.http,
            timeout=HUNG_S,
            _strict_response_validation=True,
        )
        self.addCleanup(self.client.close)

    def ask(self, text="Go.", session=None, **fields):
        headers = {"X-Crew-Session": session} if session else {}
        request = {"model": "crew", "messages": [user(text)], "extra_headers": headers} | fields
        return self.client.chat.completions.create(**request)

    def answer(self, *arguments, **fields):
        return self.ask(*arguments, **fields).choices[0].message.content

    def serve_in_two_halves(self):
        """The second half is not said until the gate opens."""
        gate = self.gate()

        def reply(request):
            if not request.said("result"):
                return say("Wait.") | call("get_working_folder")
            return say("Here." if gate.wait(HUNG_S / 2) else "The first words were held back.")

        self.serve(reply)
        return gate

    def assert_streams_live(self, gate):
        with self.ask(stream=True) as stream:
            words = words_of([next(stream)])
            gate.set()
            self.assertEqual("".join(words + words_of(stream)), "Wait.\n\nHere.")

    def assert_stream_breaks(self):
        stream = self.ask(stream=True)
        self.assertEqual(words_of([next(stream)]), ["Half"])
        with self.assertRaisesRegex(self.sdk.APIError, "the answer broke off"):
            next(stream)

    def assert_hanging_up_frees_the_only_job(self):
        with self.ask(session="mira", stream=True) as stream:
            next(stream)
            wait_for(lambda: len(self.requests) == 2)
        with self.ask(session="mira", stream=True) as stream:
            next(stream)
            self.assertEqual(self.requests[2].said("result"), [])
            self.assertNotIn("held back", self.requests[2].text)


class OpenAiSdk(SdkTest):
    def start_server(self, *options):
        super().start_server(*options)
        self.open_client(self.url)

    def test_a_whole_answer(self):
        self.serve(spent(11, 7, "Hello, ", "Mira."))
        self.start_server()
        completion = self.ask("I am Mira", temperature=0.2)
        (choice,), usage = completion.choices, completion.usage
        self.assertEqual((choice.message.content, choice.finish_reason), ("Hello, Mira.", "stop"))
        self.assertEqual(
            (usage.prompt_tokens, usage.completion_tokens, usage.total_tokens), (11, 7, 18)
        )

    def test_a_stream_with_its_usage(self):
        self.serve(spent(11, 7, "Grüß", " dich", " 🌍"))
        self.start_server()
        for options in ({}, {"stream_options": {"include_usage": True}}):
            chunks = list(self.ask(stream=True, **options))
            self.assertEqual(words_of(chunks), ["Grüß", " dich", " 🌍"])
            self.assertEqual(chunks[-1].usage.total_tokens, 18)

    def test_the_helper_puts_a_stream_together(self):
        self.serve(spent(11, 7, "One", " two"))
        self.start_server()
        with self.client.chat.completions.stream(model="crew", messages=[user("Go.")]) as stream:
            final = stream.get_final_completion()
        message = final.choices[0].message
        self.assertEqual((message.role, message.content), ("assistant", "One two"))
        self.assertEqual(final.usage.total_tokens, 18)

    def test_words_arrive_while_the_work_goes_on(self):
        gate = self.serve_in_two_halves()
        self.start_server(*A_TOOL)
        self.assert_streams_live(gate)
        self.assertEqual(self.requests[1].said("result"), ["/work"])

    def test_closing_a_stream_ends_its_work(self):
        self.serve_in_two_halves()
        self.start_server(*A_TOOL, "--jobs", "1")
        self.assert_hanging_up_frees_the_only_job()

    def test_an_answer_goes_back_as_history_beside_an_image(self):
        self.serve(say("Hello."), say("A dot."))
        self.start_server()
        parts = [{"type": "text", "text": "See"}, image_of(PNG)]
        earlier = self.ask("Hi").choices[0].message
        self.assertEqual(self.answer(messages=[user("Hi"), earlier, user(parts)]), "A dot.")
        self.assertEqual(self.requests[1].said("assistant"), ["Hello."])
        self.assertIn(base64.b64encode(PNG).decode(), self.requests[1].text)

    def test_a_session_outlives_its_container(self):
        self.serve(all_that_the_user_said)
        self.start_server()
        self.assertEqual(self.answer("One", "mira"), "One")
        self.assertEqual(self.answer("Other"), "Other")
        self.assertEqual(self.stop_server().status, 0)
        self.start_server()
        self.assertEqual("".join(words_of(self.ask("Two", "mira", stream=True))), "One Two")
        self.assertEqual([path.name for path in self.sessions.iterdir()], ["mira.json"])

    def test_a_crew_is_a_model(self):
        self.serve(*[spent(10, 1, "Draft"), spent(20, 2, "Fin", "al")] * 2)
        self.start_server(*self.poets())
        self.assertEqual([model.id for model in self.client.models.list()], ["poets", "crew"])
        self.assertEqual(self.client.models.retrieve("poets").owned_by, "crew")
        messages = [{"role": "system", "content": "Be brief."}, user("tea")]
        self.assertEqual(self.answer(model="poets", messages=messages), "Final")
        self.assertIn("Be brief.", self.requests[0].text)
        self.assertIn("A poem on tea", self.requests[0].text)
        chunks = list(self.ask("tea", model="poets", stream=True))
        self.assertEqual((words_of(chunks), chunks[-1].usage.total_tokens), (["Fin", "al"], 33))

    def test_refusals_are_the_sdks_exceptions(self):
        self.serve(say("Ok."))
        self.start_server()
        tools = [{"type": "function", "function": {"name": "f"}}]
        wrong_token, page = {"Authorization": "Bearer wrong"}, {"Origin": "https://example.com"}
        for fields, kind, words in (
            ({"tools": tools}, self.sdk.BadRequestError, "runs its own tools"),
            ({"model": "gpt-9"}, self.sdk.NotFoundError, "no model 'gpt-9'"),
            ({"extra_headers": wrong_token}, self.sdk.AuthenticationError, "the server's token"),
            ({"extra_headers": page}, self.sdk.PermissionDeniedError, "--allow-origin"),
        ):
            for stream in (False, True):
                with self.subTest(words, stream=stream), self.assertRaisesRegex(kind, words):
                    self.ask(stream=stream, **fields)
        self.assertEqual(self.requests, [])

    def test_failures_are_the_sdks_exceptions(self):
        self.serve(lambda request: refuse(int(request.said("user")[0]), "No."))
        self.start_server("--retries", "0")
        self.client = self.client.with_options(max_retries=0)
        for status, kind, code in (
            (429, self.sdk.RateLimitError, "rate_limit"),
            (401, self.sdk.InternalServerError, "auth"),
            (500, self.sdk.InternalServerError, "route"),
        ):
            for stream in (False, True):
                with self.subTest(code, stream=stream):
                    with self.assertRaises(kind) as caught:
                        self.ask(str(status), stream=stream)
                    self.assertEqual(caught.exception.code, code)

    def test_a_spent_budget_is_the_sdks_exception(self):
        self.serve(spent(500, 500, "Draft"))
        self.start_server(*self.poets(), "--max-total-tokens", "100")
        with self.assertRaisesRegex(self.sdk.UnprocessableEntityError, "tokens"):
            self.ask(model="poets")

    def test_a_stream_that_breaks_raises(self):
        self.serve(BROKEN)
        self.start_server()
        self.assert_stream_breaks()

    def test_the_sdk_tries_again_unless_a_tool_has_run(self):
        oops = refuse(500, "Oops.")
        self.serve(oops, say("Ok."), call("get_working_folder"), oops, say("Never."))
        self.start_server(*A_TOOL, "--retries", "0")
        self.assertEqual(self.answer(), "Ok.")
        with self.assertRaisesRegex(self.sdk.InternalServerError, "had already run"):
            self.ask()
        self.assertEqual(len(self.requests), 4)


class Aichat(Served):
    def aichat(self, *arguments, token=TOKEN):
        client = {"type": "openai-compatible", "name": "ours", "api_key": token}
        client |= {"api_base": f"{self.url}/v1", "models": [{"name": "crew"}, {"name": "poets"}]}
        config = {"model": "ours:crew", "save_session": True, "clients": [client]}
        (self.home / "config.yaml").write_text(json.dumps(config))
        return subprocess.run(
            [programs.aichat(), *arguments],
            env={"HOME": str(self.home), "AICHAT_CONFIG_DIR": str(self.home)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=HUNG_S,
        )

    def test_streamed_and_whole_with_its_own_history(self):
        self.serve(all_that_the_user_said)
        self.start_server()
        self.assertEqual(self.aichat("--session", "s", "One").stdout, "One\n")
        self.assertEqual(self.aichat("--session", "s", "--no-stream", "Two").stdout, "One Two\n")

    def test_a_crew(self):
        self.serve(say("Draft"), say("Final"))
        self.start_server(*self.poets())
        self.assertEqual(self.aichat("--model", "ours:poets", "tea").stdout, "Final\n")

    def test_it_shows_our_errors(self):
        self.serve(say("Ok."))
        self.start_server()
        done = self.aichat("Go.", token="wrong")
        self.assertEqual(done.returncode, 1, done)
        self.assertIn("the server's token", done.stderr)

    def test_half_an_answer_is_a_failure_though_it_knows_no_error_event(self):
        self.serve(BROKEN)
        self.start_server()
        done = self.aichat("Go.")
        self.assertEqual((done.returncode, len(self.requests)), (1, 1), done)


class BehindNginx(SdkTest):
    """With the configuration in docs/deploy.md. Only its addresses and files are changed."""

    def start_nginx(self, config, port):
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        temporary = "".join(f"{kind}_temp_path {self.home}/nginx;" for kind in kinds)
        path = self.home / "nginx.conf"
        path.write_text(f"""daemon off; master_process off; pid {self.home}/pid; events {{}}
            http {{ access_log off; {temporary} {config} }}""")
        serve(["nginx", "-e", self.home / "nginx.log", "-c", path], port, self.addCleanup)

    def start_replicas(self, *options):
        programs.need("nginx", "openssl")
        config, pki = NGINX, Pki(self.addCleanup)
        root = pki.issue("Root", None, AUTHORITY)
        leaf = pki.issue("localhost", root, LOOPBACK)
        ours = {"/etc/crew/tls.pem": leaf.pem, "/etc/crew/tls.key": leaf.key}
        self.replicas = {}
        for address in re.findall(r"server ([\d.:]+)", config):
            self.sessions = self.home / address
            self.sessions.mkdir()
            self.start_server(*options)
            self.replicas[self.server] = self.sessions
            ours[address] = f"127.0.0.1:{self.port}"
        port = reserve_port(self.addCleanup)
        ours["listen 443"] = f"listen 127.0.0.1:{port}"
        for theirs, replacement in ours.items():
            self.assertIn(theirs, config)
            config = config.replace(theirs, str(replacement))
        self.start_nginx(config, port)
        trust = ssl.create_default_context(cafile=root.pem)
        trust.verify_flags &= ~ssl.VERIFY_X509_STRICT
        self.open_client(f"https://localhost:{port}", verify=trust)
        self.client = self.client.with_options(max_retries=0)

    def test_words_arrive_while_the_work_goes_on(self):
        gate = self.serve_in_two_halves()
        self.start_replicas(*A_TOOL)
        self.assert_streams_live(gate)

    def test_closing_a_stream_ends_its_work(self):
        self.serve_in_two_halves()
        self.start_replicas(*A_TOOL, "--jobs", "1")
        self.assert_hanging_up_frees_the_only_job()

    def test_a_stream_that_breaks_raises(self):
        self.serve(BROKEN)
        self.start_replicas()
        self.assert_stream_breaks()

    def test_a_session_stays_on_one_replica(self):
        self.serve(all_that_the_user_said)
        self.start_replicas()
        for session in SESSIONS:
            answers = [self.answer(word, session) for word in ("One", "Two", "Three")]
            self.assertEqual(answers[-1], "One Two Three")
        first, second = map(sessions_in, self.replicas.values())
        self.assertEqual(sorted(first + second), SESSIONS)
        self.assertTrue(first and second)

    def test_mcp_finds_a_session_by_the_same_header(self):
        self.serve(all_that_the_user_said)
        self.start_replicas()
        for session in SESSIONS[:4]:
            self.ask("One", session)
            headers = {"Authorization": f"Bearer {TOKEN}", "X-Crew-Session": session}
            for word in ("Two", "Three"):
                params = {"name": "ask", "arguments": {"message": word, "session": session}}
                body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
                result = self.http.post("/mcp", json=body, headers=headers).json()["result"]
            self.assertEqual(result["content"][0]["text"], "One Two Three")

    def test_no_replica_answers_for_another_that_is_down(self):
        self.serve(all_that_the_user_said)
        self.start_replicas()
        for session in SESSIONS:
            self.ask("One", session)
        stranded = sessions_in(self.replicas[self.server])
        self.assertEqual(self.stop_server().status, 0)
        for session in SESSIONS:
            if session in stranded:
                with self.assertRaisesRegex(self.sdk.InternalServerError, "502"):
                    self.ask("Two", session)
            else:
                self.assertEqual(self.answer("Two", session), "One Two")

    def test_requests_without_a_session_take_turns(self):
        self.serve(refuse(500, "Oops."))
        self.start_replicas("--retries", "0")
        for _ in range(4):
            self.assertRaises(self.sdk.InternalServerError, self.ask)
        logs = [self.stop_server(server).stderr for server in self.replicas]
        self.assertEqual([log.count("a call of crew failed") for log in logs], [2, 2])

    def test_the_limits_are_crews_and_not_nginxs(self):
        self.serve(say("A large dot."))
        self.start_replicas()
        self.assertEqual(self.answer([image_of(PNG + bytes(3 << 20))]), "A large dot.")
        usual = int(re.search(r"(\d+) for a turn", self.crew("help", "serve").stdout)[1])
        self.assertGreater(int(re.search(r"proxy_read_timeout (\d+)s", NGINX)[1]), usual)
