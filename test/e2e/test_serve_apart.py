"""What one request or one served crew does must leave no mark on the next."""

import json
import resource
import threading

from harness import HUNG_S, call, say
from serving import ServeTest, chat
from test_retrieval import embeddings
from test_serve_mcp import tool_call
from test_web_services import WebTest, stock

TASK = {"description": "{message}"}


class Apart(ServeTest, WebTest):
    def test_a_missing_input_file_leaves_the_working_folder_as_it_is(self):
        self.project("p", TASK | {"input_files": {"x": "in/notes.txt"}, "output_file": "out.txt"})
        self.write("p/in/note.txt", "")
        self.serve(say("Done."))
        self.start_server("--crew", "p")
        self.assertIn("The nearest name", self.post(chat(model="p")).text)
        self.write("p/in/notes.txt", "Tea is at four.")
        self.assertEqual(self.post(chat(model="p")).status, 200)
        self.assertEqual(list(self.work.rglob("out.txt")), [self.work / "out.txt"])

    def test_an_input_file_costs_no_descriptor(self):
        self.project("p", TASK | {"input_files": {"x": "notes.txt"}})
        self.write("p/notes.txt", "Tea is at four.")
        self.serve(say("Done."))
        self.start_server("--crew", "p")
        resource.prlimit(self.server.pid, resource.RLIMIT_NOFILE, (50, 50))
        self.assertEqual({self.post(chat(model="p")).status for _ in range(50)}, {200})

    def limit_files(self, size):
        """To the server it is as a disk that is full at that size; with None, as one with room."""
        _, most = resource.prlimit(self.server.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(self.server.pid, resource.RLIMIT_FSIZE, (size or most, most))

    def test_the_trace_is_tried_again_and_goes_on_in_a_line_of_its_own(self):
        self.serve(say("Done."))
        self.start_server("--trace", "trace")
        self.limit_files(9)
        for _ in range(2):
            self.assert_refused(self.post(chat()), 500, "cannot write to the trace")
        self.assertEqual(self.requests, [])
        self.limit_files(None)
        self.assertEqual(self.post(chat()).content, "Done.")
        cut, *lines = (self.work / "trace").read_text().splitlines()
        self.assertEqual(cut, '{"time":"')
        self.assertEqual([json.loads(line)["event"] for line in lines], ["request", "reply"])

    def test_a_lost_line_of_the_trace_fails_its_own_request_alone(self):
        self.echo_route()
        self.start_server("--trace", "trace")
        unlucky, lucky = self.hold("hold 1"), self.hold("hold 2")
        self.limit_files((self.work / "trace").stat().st_size)
        self.release("hold 1")
        self.assert_refused(self.receive(unlucky), 500, "cannot write to the trace")
        self.limit_files(None)
        self.release("hold 2")
        self.assertEqual(self.receive(lucky).content, "hold 2")
        lines = map(json.loads, (self.work / "trace").read_text().splitlines())
        self.assertEqual([line["event"] for line in lines], ["request", "request", "reply"])

    def test_many_jobs_are_not_cut_while_descriptors_last(self):
        if resource.getrlimit(resource.RLIMIT_NOFILE)[1] < 10_000:
            self.skipTest("needs 10,000 descriptors")
        self.serve(say("Done."))
        self.start_server("--jobs", "600")
        self.assertEqual(self.stop_server().stderr, "")

    def test_a_search_that_waits_for_its_embedding_holds_up_no_other(self):
        asked, answered = threading.Event(), threading.Event()

        def route(request):
            if request.dialect:
                return say("Done.")
            if request.json["input"] == ["Slow disk"]:
                asked.set()
                answered.wait(2 * HUNG_S)
            return embeddings(request)

        self.write("docs/a.md", "The disk is full.")
        self.serve(route)
        self.addCleanup(answered.set)
        self.start_server("--knowledge", "docs", "--embedding-model", "e", "--no-save")
        slow = self.send(chat("Slow disk"))
        self.assertTrue(asked.wait(HUNG_S))
        self.write("docs/a.md", "The disk was mended.")
        self.assertEqual(self.post(chat("Quick disk")).status, 200)
        self.assertIn("was mended", self.requests[-1].text)
        answered.set()
        self.assertEqual(self.receive(slow).status, 200)
        self.assertIn("is full", self.requests[-1].text)

    def test_each_project_searches_with_its_own_key(self):
        tools = {"p": "web_search", "q": "web_search", "r": stock("SerperDevTool")}
        for name, tool in tools.items():
            self.project(name, TASK, agent={"tools": [tool]})
            self.write(f"{name}/.env", f"SERPER_API_KEY=key-4711-of-{name}\n")
        self.serve(*[call("web_search", query="tea"), say("Done.")] * 3)
        self.start_server(*(f"--crew={name}" for name in tools))
        for name in tools:
            self.assertEqual(self.post(chat(model=name)).status, 200)
            self.assertEqual(self.site.asked[-1].headers["X-API-KEY"], f"key-4711-of-{name}")

    def test_a_projects_memory_is_not_shared_among_callers(self):
        self.project("p", TASK, memory=True)
        self.serve(say('{"memories": [{"text": "The PIN is 4711."}]}'))
        self.start_server("--crew", "p")
        for _ in range(2):
            self.assertEqual(self.post(chat(model="p")).status, 200)
            called = self.post(tool_call("p", {"message": "PIN?"}), "/mcp")
            self.assertFalse(called.json["result"].get("isError"), called.text)
        self.assertEqual(["4711" in request.text for request in self.requests], [False] * 4)

    def test_embeddings_that_are_not_saved_are_kept_only_up_to_a_limit(self):
        def embeds_anew(edition):
            self.write("docs/a.md", "\f".join(f"{edition} {n}" for n in range(300)))
            before = len(self.requests)
            self.assertEqual(self.post(chat()).status, 200)
            return len(self.requests) - before > 2

        self.write("docs/a.md", "Empty")
        self.serve(lambda request: say("Done.") if request.dialect else embeddings(request))
        self.start_server("--knowledge", "docs", "--embedding-model", "e", "--no-save")
        self.assertEqual([embeds_anew(edition) for edition in "aba"], [True, True, False])
        self.assertEqual({embeds_anew(edition) for edition in "cdefga"}, {True})
