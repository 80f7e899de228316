"""The search services, CrewAI's stock web tools, and pages that are long or lead elsewhere."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

from harness import CrewTest, call, say, shell

KEYED = ("SERPER", "TAVILY", "BRAVE", "EXA", "FIRECRAWL")
OURS, THEIRS = "operator-5b1e90c2", "project-77d03af4"
ONE = {"title": "One", "url": "https://one.test"}
FOUND = "One\nhttps://one.test\nFirst."


def stock(name, **arguments):
    return {"tool_type": name} | arguments


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        fields = json.loads(body) if body else dict(parse_qsl(url.query))
        self.server.asked.append(
            SimpleNamespace(line=f"{self.command} {url.path}", fields=fields, headers=self.headers)
        )
        answer = self.server.answers.get(url.path, {})
        status, answer = answer if isinstance(answer, tuple) else (200, answer)
        is_page = isinstance(answer, str)
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if is_page else "application/json")
        self.end_headers()
        self.wfile.write((answer if is_page else json.dumps(answer)).encode())

    do_POST = do_GET


class WebTest(CrewTest):
    def setUp(self):
        super().setUp()
        self.site = self.new_site()
        self.env |= {f"{name}_BASE_URL": self.site.origin for name in KEYED}

    def new_site(self):
        site = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        site.asked, site.answers = [], {}
        site.origin = f"http://127.0.0.1:{site.server_port}"
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        self.addCleanup(site.server_close)
        self.addCleanup(site.shutdown)
        return site


class Services(WebTest):
    def search(self, path, answer, **variables):
        self.site.answers[path] = answer
        reply = call("web_search", query="é & co")
        return self.tool_result(reply, "--tools", "web_search", env=variables)

    def assert_asked(self, line, fields, header, key):
        request = self.site.asked[-1]
        self.assertEqual((request.line, request.fields), (line, fields))
        self.assertEqual(request.headers[header], key)

    def test_tavily(self):
        answer = {"answer": "Yes.", "results": [ONE | {"content": "First.", "score": 0.9}]}
        self.assertEqual(self.search("/search", answer, TAVILY_API_KEY=OURS), "Yes.\n\n" + FOUND)
        self.assert_asked("POST /search", {"query": "é & co"}, "Authorization", f"Bearer {OURS}")

    def test_brave(self):
        path, answer = "/res/v1/web/search", {"web": {"results": [ONE | {"description": "First."}]}}
        self.assertEqual(self.search(path, answer, BRAVE_API_KEY=OURS), FOUND)
        fields = {"q": "é & co", "count": "10", "result_filter": "web", "text_decorations": "false"}
        self.assert_asked(f"GET {path}", fields, "X-Subscription-Token", OURS)

    def test_exa(self):
        answer = {"results": [ONE | {"highlights": ["First."]}]}
        self.assertEqual(self.search("/search", answer, EXA_API_KEY=OURS), FOUND)
        fields = {"query": "é & co", "type": "auto", "contents": {"highlights": True}}
        self.assert_asked("POST /search", fields, "x-api-key", OURS)

    def test_searxng(self):
        self.env["SEARXNG_BASE_URL"] = self.site.origin
        self.assertEqual(self.search("/search", {"results": [ONE | {"content": "First."}]}), FOUND)
        self.assert_asked("GET /search", {"q": "é & co", "format": "json"}, "Authorization", None)
        self.assertIn("search.formats", self.search("/search", (403, "Forbidden")))
        silent = {"results": [], "unresponsive_engines": [["bing", "timeout"]]}
        self.assertRegex(self.search("/search", silent), "(?s)^Error: .*bing")

    def test_serper_comes_first(self):
        self.search("/search", {}, TAVILY_API_KEY=THEIRS, SERPER_API_KEY=OURS)
        self.assert_asked("POST /search", {"q": "é & co"}, "X-API-KEY", OURS)

    def test_long_findings_share_the_room(self):
        pages = [{"title": f"Page {i}", "markdown": "word " * 9000} for i in range(5)]
        found = self.search("/v2/search", {"data": {"web": pages}}, FIRECRAWL_API_KEY=OURS)
        self.assertEqual(re.findall(r"Page (\d)", found), list("01234"))

    def test_no_command_sees_the_key_of_a_service_in_use(self):
        self.env |= {f"{name}_API_KEY": f"{name}-{OURS}" for name in KEYED}
        seen = self.tool_result(shell("env"))
        self.assertIn(f"TAVILY_API_KEY=TAVILY-{OURS}", seen)
        self.assertNotIn("SERPER_API_KEY", seen)
        options = ("--tools", "run_shell,web_search")
        seen = self.tool_result(shell("env"), *options, env={"SERPER_API_KEY": None})
        self.assertNotIn("TAVILY_API_KEY", seen)


class StockTools(WebTest):
    def project(self, *tools, replies=()):
        agent = {"role": "r", "goal": "g", "backstory": "b", "tools": tools}
        self.write("agents/ann.jsonc", agent)
        task = {"name": "t", "description": "d", "expected_output": "e", "agent": "ann"}
        self.write("crew.jsonc", {"agents": ["ann"], "tasks": [task]})
        self.serve(*replies, say("Done."))

    def use(self, tool, reply, *options):
        self.project(tool, replies=[reply])
        outcome = self.crew("run", *options)
        self.assertEqual(outcome.status, 0, outcome)
        return self.requests[-1].said("result")[0]

    def refused(self, tool, words, verb="run"):
        self.project(tool)
        outcome = self.crew(verb)
        self.assertEqual(outcome.status, 2, outcome)
        self.assertIn(words, outcome.stdout + outcome.stderr)

    def test_two_of_one_class(self):
        self.env["SERPER_API_KEY"] = OURS
        news = stock("SerperDevTool", search_type="news", n_results=3, country="de", locale="")
        self.project("SerperDevTool", news, replies=[call("web_search_2", search_query="x")])
        self.assertEqual(self.crew("run").status, 0)
        self.assertEqual(self.requests[0].tools, ["web_search", "web_search_2"])
        [asked] = self.site.asked
        self.assertEqual(
            (asked.line, asked.fields), ("POST /news", {"q": "x", "num": 3, "gl": "de"})
        )

    def test_tavily_with_a_key_of_its_own(self):
        self.site.answers["/search"] = {"results": [{"title": THEIRS, "content": "é" * 9}]}
        tool = stock(
            "TavilySearchTool", api_key=THEIRS, topic="news", max_content_length_per_result=2
        )
        self.assertEqual(self.use(tool, call("tavily_search", query="x")), "[key]\néé...")
        fields = {"query": "x", "topic": "news", "search_depth": "basic", "max_results": 5}
        self.assertEqual(self.site.asked[0].fields, fields)

    def test_exa(self):
        self.env["EXA_API_KEY"] = OURS
        tool = stock("EXASearchTool", content={"max_characters": 9}, highlights=False)
        self.use(tool, call("exa_search", query="x", start_published_date="2025-01-01"))
        fields = {"query": "x", "type": "auto", "startPublishedDate": "2025-01-01"}
        contents = {"text": {"maxCharacters": 9}}
        self.assertEqual(self.site.asked[0].fields, fields | {"contents": contents})

    def test_firecrawl_reads_a_page(self):
        overruled = self.new_site()
        self.write(".env", f"FIRECRAWL_API_KEY={THEIRS}\nFIRECRAWL_BASE_URL={overruled.origin}\n")
        self.site.answers["/v2/scrape"] = {"data": {"markdown": "# Hi", "metadata": {}}}
        tool = stock("FirecrawlScrapeWebsiteTool", config={"wait_for": 5, "headers": {"a_b": "c"}})
        self.assertEqual(self.use(tool, call("firecrawl_scrape", url="https://one.test")), "# Hi")
        [asked] = self.site.asked
        fields = {"url": "https://one.test", "waitFor": 5, "headers": {"a_b": "c"}}
        self.assertEqual(asked.fields, fields | {"formats": ["markdown"]})
        self.assertEqual(asked.headers["Authorization"], f"Bearer {THEIRS}")
        self.assertEqual(overruled.asked, [])

    def test_a_projects_address_gets_only_the_projects_key(self):
        self.env["SERPER_API_KEY"] = OURS
        other = self.new_site()
        tool = stock("SerperDevTool", base_url=other.origin)
        self.refused(tool, "only the project's key")
        self.write(".env", f"SERPER_API_KEY={THEIRS}\n")
        self.use(tool, call("web_search", query="x"))
        self.assertEqual([asked.headers["X-API-KEY"] for asked in other.asked], [THEIRS])

    def test_a_fixed_page_with_headers_and_a_cookie(self):
        other = self.new_site()
        other.answers["/b"] = "<p>There."
        self.site.answers["/a"] = f'<meta http-equiv=refresh content="0;url={other.origin}/b">'
        tool = stock(
            "ScrapeWebsiteTool",
            website_url=self.site.origin + "/a",
            headers={"X-Team": "blue"},
            cookies={"name": "id", "value": "VISITOR"},
        )
        self.env["VISITOR"] = OURS
        self.refused(tool, "a variable of the project's .env")
        self.write(".env", f"VISITOR={THEIRS}\n")
        self.assertEqual(self.use(tool, call("read_website_content"), "--allow-private"), "There.")
        sent = [(r.headers["X-Team"], r.headers["Cookie"]) for r in self.site.asked + other.asked]
        self.assertEqual(sent, [("blue", f"id={THEIRS}"), (None, None)])

    def test_check_needs_no_key_and_names_what_cannot_be_obeyed(self):
        self.project(stock("BraveSearchTool", n_results=3, save_file=False))
        self.assertEqual(self.crew("check").status, 0)
        self.refused(stock("BraveSearchTool", save_file=True), "argument save_file", "check")
        self.refused(stock("SerperDevTool", search_type="images"), "argument search_type", "check")
        self.refused(stock("BraveSearchTool"), "needs a key in BRAVE_API_KEY")

    def test_an_argument_that_crewai_ignores_gets_a_warning(self):
        self.project(stock("SerperDevTool", api_key=THEIRS, n=3))
        outcome = self.crew("run")
        self.assertEqual(outcome.status, 0)
        self.assertIn("SerperDevTool has no argument n;", outcome.stderr)


class Pages(WebTest):
    def fetch(self, path, **more):
        reply = call("fetch_url", url=self.site.origin + path, **more)
        return self.tool_result(reply, "--tools", "fetch_url", "--allow-private")

    def test_the_parts_make_the_whole(self):
        lines = [f"line é {number}" for number in range(6000)]
        self.site.answers["/"] = "<br>".join(lines)
        text, offset = "", 0
        while offset is not None:
            part, _, note = self.fetch("/", offset=offset).rpartition("\n[bytes ")
            text += part
            more = re.search(r"offset (\d+)\]$", note)
            offset = int(more[1]) if more else None
        self.assertEqual(text, "\n".join(lines))
        self.assertRegex(self.fetch("/", offset=-4), r"^5999\n\[bytes .* the end\]$")
        self.assertRegex(self.fetch("/", offset=10**6), "^Error: the offset is past the end")

    def test_refreshes_end(self):
        def refresh(path):
            return f"<meta http-equiv=refresh content='1;url={path}'>Wait."

        self.site.answers |= {"/a": refresh("/b"), "/b": refresh("/a"), "/self": refresh("/self")}
        self.assertRegex(self.fetch("/a"), "^Error: more than 5 pages")
        self.assertEqual(self.fetch("/self"), "Wait.")
