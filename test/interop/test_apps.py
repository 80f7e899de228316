"""Web apps that kick crews off, under their real servers, by `crew run --python-module`."""

import json
import signal
import urllib.error
import urllib.request

import programs
from harness import HUNG_S, wait_for
from pki import reserve_port
from python_project import PythonTest, echo

SERVERS = ["fastapi==0.116.1", "gunicorn==23.0.0", "streamlit==1.49.1", "uvicorn==0.35.0"]
ASGI = """
    from fastapi import FastAPI
    app = FastAPI()
    @app.get("/{topic}")
    def note(topic: str): return crew(task("note {topic}")).kickoff({"topic": topic})
"""
WSGI = """
    def app(request, respond):
        respond("200 OK", [])
        inputs = {"topic": request["PATH_INFO"][1:]}
        return [crew(task("note {topic}")).kickoff(inputs).raw.encode()]
"""
STREAMLIT = """
    import streamlit as st
    @st.cache_data
    def model(): return LLM("openai/small")
    topic = st.text_input("Topic", "tea")
    st.markdown(crew(task(f"note {topic}", agent=agent(llm=model()))).kickoff())
"""


class Apps(PythonTest):
    def setUp(self):
        super().setUp()
        self.env["CREW_PYTHON_PATH"] = str(programs.venv("app-servers", SERVERS) / "python")
        self.serve(echo)
        self.port = reserve_port(self.addCleanup)

    def get(self, path):
        """None while nothing listens."""
        try:
            url = f"http://127.0.0.1:{self.port}/{path}"
            with urllib.request.urlopen(url, timeout=HUNG_S) as reply:
                return reply.read().decode()
        except urllib.error.URLError as error:
            if not isinstance(error.reason, ConnectionRefusedError):
                raise
            return None

    def visit(self, code, command, *paths):
        """The pages. Ctrl-C then ends the server, with all its workers."""
        self.script(code)
        module, *arguments = command.split()
        run = self.start("run", ".", "--python", "--python-module", module, "--", *arguments)
        pages = [wait_for(lambda path=path: self.get(path)) for path in paths]
        run.send_signal(signal.SIGINT)
        self.finish(run)
        wait_for(lambda: self.get(paths[0]) is None)
        return pages

    def test_uvicorn_alone_and_with_spawned_workers(self):
        for option in ("", "--reload", "--workers 2"):
            with self.subTest(option):
                command = f"uvicorn main:app --port {self.port} {option}"
                tea, jam = map(json.loads, self.visit(ASGI, command, "tea", "jam"))
                self.assertEqual((tea["raw"], jam["raw"]), ("did note tea", "did note jam"))
                self.assertEqual(tea["tasks_output"][0]["description"], "note tea")
                self.assertEqual(tea["token_usage"]["successful_requests"], 1)

    def test_gunicorns_forked_workers(self):
        command = f"gunicorn main:app --bind 127.0.0.1:{self.port} --workers 2"
        self.assertEqual(self.visit(WSGI, command, "tea", "jam"), ["did note tea", "did note jam"])

    def test_streamlit(self):
        """Its health check runs the script as a visitor would."""
        command = (
            f"streamlit run main.py --server.address 127.0.0.1 --server.port {self.port} "
            "--server.headless true --server.scriptHealthCheckEnabled true "
            "--browser.gatherUsageStats false"
        )
        check = "_stcore/script-health-check"
        self.assertEqual(self.visit(STREAMLIT, command, check, check), ["ok", "ok"])
        self.assertEqual(self.tasks, ["note tea", "note tea"])
