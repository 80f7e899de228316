"""fetch_url and web_search, against pages and a search service on loopback."""

import gzip
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import CrewTest, call, say
from pki import AUTHORITY, LOOPBACK, Pki
from test_sandbox import NEEDS_LANDLOCK

HTML = {"Content-Type": "text/html"}
PAGES = {
    "/old": (302, {"Location": "/docs/new"}, b""),
    "/docs/new": (200, HTML, b"<script>x()</script><h1>Caf&eacute;</h1><a href=menu>Menu</a>"),
    "/legacy": (200, {"Content-Type": "text/html; charset=windows-1251"}, b"<p>\xc4\xe0"),
    "/packed": (200, HTML | {"Content-Encoding": "gzip"}, gzip.compress(b"<b>small</b>")),
    "/data": (200, {"Content-Type": "application/json"}, b'{"a":  "<b>&amp;"}'),
    "/untyped": (200, {}, b"<HTML><i>found</i>"),
    "/app": (200, HTML, b"<script src=app.js></script>"),
    "/blob": (200, {"Content-Type": "text/plain"}, b"\x7fELF\x02\x01\x01" + bytes(200)),
    "/paper": (200, {"Content-Type": "application/pdf"}, b"%PDF-1.7\n"),
    "/long": (200, {"Content-Type": "text/plain"}, b"line\n" * 1_000_000),
    "/long-nul": (200, {}, b"line\n" * 9 + b"\0" + b"more\n" * 1_000_000),
    "/login": (200, {}, b"Z3Vlc3Q6dmlzaXRvcjE="),  # "guest:visitor1" in base64.
    "/gone": (404, HTML, b"<h1>No such page</h1>"),
}
SEARCH_KEY = "serper-3e9d51c07a"


class Pages(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.asked.append(self.path)
        status, headers, body = PAGES[self.path]
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)


class Fetch(CrewTest):
    def setUp(self):
        super().setUp()
        self.site = ThreadingHTTPServer(("127.0.0.1", 0), Pages)
        self.site.asked = []
        self.site.handle_error = lambda *_: None  # A long page is left unread.
        self.origin = f"http://127.0.0.1:{self.site.server_port}"
        threading.Thread(target=self.site.serve_forever, args=(0.01,), daemon=True).start()
        self.addCleanup(self.site.server_close)
        self.addCleanup(self.site.shutdown)

    def fetch(self, path):
        reply = call("fetch_url", url=self.origin + path)
        return self.tool_result(reply, "--tools", "fetch_url", "--allow-private")

    def test_links_start_where_the_redirect_ended(self):
        self.assertEqual(self.fetch("/old"), f"# Café\n\n[Menu]({self.origin}/docs/menu)")

    def test_a_login_that_the_model_wrote_does_not_become_a_key(self):
        url = self.origin.replace("//", "//guest:visitor1@") + "/login"
        page = self.tool_result(call("fetch_url", url=url), "--tools=fetch_url", "--allow-private")
        self.assertEqual(page, "Z3Vlc3Q6dmlzaXRvcjE=")

    def test_over_tls(self):
        pki = Pki(self.addCleanup)
        root = pki.issue("Test Root", None, AUTHORITY)
        leaf = pki.issue("leaf", root, LOOPBACK)
        [url] = pki.nginx(pki.site(leaf, reply=f"proxy_pass {self.origin};"))
        reply = call("fetch_url", url=url.removeprefix("https://") + "/old")
        options = ("--tools", "fetch_url", "--allow-private")
        self.assertRegex(self.tool_result(reply, *options), '^Error: .*unknown issuer "Test Root"')
        self.assertEqual(self.site.asked, [])
        page = self.tool_result(reply, *options, "--ca-file", root.pem)
        self.assertEqual(page, f"# Café\n\n[Menu]({url}/docs/menu)")

    def test_kinds_of_text(self):
        self.assertEqual(self.fetch("/legacy"), "Да")
        self.assertEqual(self.fetch("/packed"), "small")
        self.assertEqual(self.fetch("/data"), '{"a":  "<b>&amp;"}')
        self.assertEqual(self.fetch("/untyped"), "found")
        self.assertIn("may need JavaScript", self.fetch("/app"))

    def test_binary_is_refused(self):
        self.assertIn("/blob is not text", self.fetch("/blob"))
        self.assertIn("/paper is not text (application/pdf)", self.fetch("/paper"))

    def test_a_long_page_is_cut(self):
        self.assertRegex(self.fetch("/long"), r"(?s)^line\n.*\[only the first 4 MiB were read\]$")

    def test_a_stray_nul_does_not_end_a_long_page(self):
        self.assertIn("\0more\n", self.fetch("/long-nul"))

    def test_an_error_page(self):
        self.assertEqual(
            self.fetch("/gone"), f"Error: HTTP 404 from {self.origin}/gone\n# No such page"
        )

    def test_loopback_is_refused_unless_allowed(self):
        for host in ("127.0.0.1", "localhost"):
            reply = call("fetch_url", url=f"http://{host}:{self.site.server_port}/data")
            self.assertRegex(
                self.tool_result(reply, "--tools", "fetch_url"), "^Error: .*--allow-private"
            )
        self.assertEqual(self.site.asked, [])

    @NEEDS_LANDLOCK
    def test_a_sandbox_needs_allow_net(self):
        reply = call("fetch_url", url=self.origin + "/untyped")
        options = ("--tools", "fetch_url", "--allow-private", "--sandbox", "read-only")
        self.assertIn("--allow-net", self.tool_result(reply, *options))
        self.assertEqual(self.site.asked, [])
        self.assertEqual(self.tool_result(reply, *options, "--allow-net"), "found")

    def test_files_are_not_pages(self):
        reply = call("fetch_url", url=self.write("note", "private").as_uri())
        self.assertIn("must start with http", self.tool_result(reply, "--tools", "fetch_url"))


class Search(CrewTest):
    def search(self, reply):
        self.service = self.listen([reply])
        self.env |= {"SERPER_BASE_URL": self.service.origin + "/", "SERPER_API_KEY": SEARCH_KEY}
        return self.tool_result(call("web_search", query='"tiny" C'), "--tools", "web_search")

    def test_results(self):
        found = {
            "knowledgeGraph": {"title": "C", "attributes": {"Born": "1972"}},
            "organic": [
                {"title": "One", "link": "https://one.test", "snippet": "First.", "position": 1},
                {"title": "Two", "link": "https://two.test"},
            ],
        }
        self.assertEqual(
            self.search({"json": found}),
            "C\nBorn: 1972\n\nOne\nhttps://one.test\nFirst.\n\nTwo\nhttps://two.test",
        )
        [request] = self.service.requests
        self.assertEqual((request.path, request.json), ("/search", {"q": '"tiny" C'}))
        self.assertEqual(request.headers["x-api-key"], SEARCH_KEY)

    def test_nothing_found(self):
        self.assertEqual(self.search({"json": {"organic": []}}), "No results.")

    def test_failures(self):
        refused = self.search({"status": 403, "json": {"message": f"Bad key {SEARCH_KEY}"}})
        self.assertRegex(refused, r"^Error: HTTP 403 .*\nBad key \[key\]$")
        self.assertIn("did not answer in JSON", self.search({"body": "<html>"}))

    def test_no_key(self):
        self.serve(say("Unused."))
        self.failed_turn("config", "SERPER_API_KEY", "--tools", "web_search")
