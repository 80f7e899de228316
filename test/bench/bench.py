"""bench.py [SECTION...]: measures whole processes side by side, and prints Markdown tables.

docs/performance.md gives the method. BENCH_DIR chooses the file system (default: under build/).
"""

import contextlib
import json
import os
import platform
import random
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
sys.path += [str(ROOT / "test/e2e"), str(ROOT / "test/interop"), str(ROOT / "scripts")]

import manual  # noqa: E402
import pki  # noqa: E402
import programs  # noqa: E402
import servers  # noqa: E402
import shapes  # noqa: E402
from report import Report, figure, show_kib, show_ms, show_times, table  # noqa: E402
from size import BUDGETS_KIB  # noqa: E402

RIG = ROOT / "build/release/rig/bench"
CREW = programs.CREW
ENGINE = ROOT / "crew-engine"
WORDS = servers.WORDS
MESSAGE = "What did I tell you?"
WHOLE_HISTORY = ("--history-bytes", "100000000")
ROUNDS = 300
INPUT_ROUNDS = 7
SERVE_ROUNDS = 5
SETTLING_KIB = 256  # The least leak, of 8 bytes in each of 100,000 requests, would be 781.
INPUT_BYTES = 400_000  # Ten times this is nearly all that a project's file may hold.
AGENT = {"role": "r", "goal": "g", "backstory": "b"}
TASK = {"description": "Look into {topic}.", "expected_output": "Text.", "agent": "a"}


def transcript(messages):
    text = ("The quick brown fox jumps over the lazy dog, and then it rests. " * 4)[:193]
    roles = ("user", "assistant")
    entries = [{"role": roles[i % 2], "content": f"{i:05}. {text}"} for i in range(messages)]
    return json.dumps(entries, indent=2)


class Contender:
    """A command in a folder of its own. `files` are put back, durably, before each run."""

    def __init__(self, folder, command, env=None, files=None, given="", every=1):
        self.folder = Path(tempfile.mkdtemp(dir=folder))
        self.command, self.files, self.given, self.every = command, files or {}, given, every
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.folder)} | (env or {})
        self.times = []
        self.removed = None  # A folder that no run may find.

    def reset(self):
        if self.removed:
            shutil.rmtree(self.folder / self.removed, ignore_errors=True)
        for name, text in self.files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("w") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())

    def measure(self, what):
        """Output goes to memory, so that no reader is waited for. It must hold the answer."""
        self.reset()
        with open(os.memfd_create("output"), "w+") as output:
            done = subprocess.run(
                [RIG / "stopwatch", what, *map(str, self.command)],
                cwd=self.folder,
                env=self.env,
                input=self.given,
                stdout=output,
                stderr=subprocess.PIPE,
                text=True,
            )
            output.seek(0)
            printed = output.read()
        if done.returncode or WORDS not in printed:
            sys.exit(f"{self.command} failed:\n{printed[:999]}\n{done.stderr}")
        return int(done.stderr.split()[-1])

    @property
    def ms(self):
        return statistics.median(self.times) / 1e6

    def kib(self, runs=9):
        """It varies with where the kernel happens to load the program, so take the highest."""
        return max(self.measure("memory") for _ in range(runs))


class Entry(NamedTuple):
    """A row of the table of turns, with its targets."""

    name: str
    contender: Contender
    base: Contender | None = None
    most_times: float | None = None
    most_kib: int | None = None


def race(contenders, rounds):
    """One run of each to warm up; then every round runs them all, in a new order."""
    for contender in contenders:
        contender.measure("time")
    shuffler = random.Random(1)
    for number in range(rounds):
        for contender in shuffler.sample(contenders, len(contenders)):
            if number % contender.every == 0:
                contender.times.append(contender.measure("time"))


def compare_tenfold(small, large):
    """Processor time in ms for each, and their ratio: the medians of INPUT_ROUNDS.

    A round is the large run amid ten small ones, so both sides meet the same disturbances.
    """
    rounds = []
    for _ in range(INPUT_ROUNDS):
        ms = [c.measure("cpu") / 1e6 for c in [small] * 5 + [large] + [small] * 5]
        large_ms = ms.pop(5)
        small_ms = statistics.mean(ms)
        rounds.append((small_ms, large_ms, large_ms / small_ms))
    return map(statistics.median, zip(*rounds, strict=True))


class Bench:
    def __init__(self, stack, rivals, every_row):
        place = os.environ.get("BENCH_DIR", ROOT / "build")
        self.folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="bench-", dir=place))
        route = subprocess.Popen([RIG / "route"], stdout=subprocess.PIPE, cwd=self.folder)
        stack.enter_context(route)
        stack.callback(route.kill)
        self.stack, self.rivals, self.port = stack, rivals, int(route.stdout.readline())
        self.origin = f"http://127.0.0.1:{self.port}"
        self.report, self.replies, self.every_row = Report(), 0, every_row

    # ---- The contenders ----

    def route(self, reply="say/200", origin=None):
        url = f"{origin or self.origin}/{reply}"
        return {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "sk-bench-0123", "OPENAI_MODEL": "m"}

    def crew(self, *words, env=None, binary=CREW, **more):
        return Contender(self.folder, [binary, *words], env or self.route(), **more)

    def turn(self, *options, messages=4, **more):
        words = ("--sessions", ".", *options, "--", "s", MESSAGE)
        return self.crew(*words, files={"s.json": transcript(messages)}, **more)

    def project(self, tasks, *options, given=""):
        """Each task has the one before it for context."""
        listed = [TASK | {"name": f"t{i}", "context": [f"t{i - 1}"][:i]} for i in range(tasks)]
        files = {
            "crew.jsonc": json.dumps({"agents": ["a"], "tasks": listed, "inputs": {"topic": "x"}}),
            "agents/a.jsonc": json.dumps(AGENT),
        }
        return self.crew("run", "--sessions", "state", *options, files=files, given=given)

    def rows(self, count):
        rows = "".join(json.dumps({"topic": f"row {i}"}) + "\n" for i in range(count))
        return self.project(1, "--each", "-", given=rows)

    def replying(self, message, more=""):
        """A route that gives this message. `more` is JSON text for the end of the body."""
        self.replies += 1
        body = shapes.compact({"choices": [{"finish_reason": "stop", "message": message}]})
        Path(self.folder, str(self.replies)).write_text(body[:-1] + more + "}")
        return self.route(f"file/{self.replies}")

    def one_task(self, *options, task=TASK, topic='"x"', **more):
        """`topic` is JSON text, the default of the task's input."""
        crew = f'{{"agents":["a"],"tasks":[{shapes.compact(task)}],"inputs":{{"topic":{topic}}}}}'
        files = {"crew.jsonc": crew, "agents/a.jsonc": json.dumps(AGENT)}
        return self.crew("run", "--sessions", "state", *options, files=files, **more)

    def in_row(self, text):
        return self.as_row(f'{{"topic":{text}}}')

    def as_row(self, text):
        contender = self.one_task("--each", "rows.jsonl", "-i", "topic=y")
        contender.files["rows.jsonl"] = f"{text}\n"
        return contender

    def in_jsonc(self, text):
        return self.one_task(topic=text)

    def in_yaml(self, text):
        """The text is an agent's setting of no meaning, which is read and then passed over."""
        agent = "".join(f" {key}: {value}\n" for key, value in AGENT.items())
        files = {
            "config/agents.yaml": f"a:\n{agent} notes: {text}\n",
            "config/tasks.yaml": json.dumps({"t": TASK}),
        }
        return self.crew("run", "--sessions", "state", "-i", "topic=x", files=files)

    def in_reply(self, text):
        return self.turn(env=self.replying({"content": WORDS}, f',"more":{text}'))

    def in_reasoning(self, text):
        """It comes with a call, so that it is sent back."""
        detail = {"type": "reasoning.text", "text": "t", "more": json.loads(text)}
        call = {"id": "c", "function": {"name": "run_shell", "arguments": "{}"}}
        return self.turn(env=self.replying({"reasoning_details": [detail], "tool_calls": [call]}))

    def in_arguments(self, text):
        """They are read and refused, and go back to the route with the reason."""
        call = {"name": "run_shell", "arguments": f'{{"command":"true","more":{text}}}'}
        return self.turn(env=self.replying({"tool_calls": [{"id": "c", "function": call}]}))

    def under_schema(self, schema_and_answer):
        schema, answer = schema_and_answer
        schema = {"$defs": schema.pop("$defs", {}), "properties": {"value": schema}}
        message = {"content": shapes.compact({"value": answer, "words": WORDS})}
        return self.one_task(task=TASK | {"output_json": schema}, env=self.replying(message))

    def curl(self, origin, *options):
        body = json.dumps({"model": "m", "messages": json.loads(transcript(4))})
        url = f"{origin}/say/200/chat/completions"
        command = [shutil.which("curl"), "-qsSf", *options, "-d", body, url]
        return Contender(self.folder, command, every=5)

    def aichat(self):
        config = servers.aichat_config(f"{self.origin}/say/200") | {"save_session": True}
        session = {"model": "bench:m", "messages": json.loads(transcript(4))}
        files = {"config.yaml": json.dumps(config), "sessions/s.yaml": json.dumps(session)}
        command = [programs.aichat(), "-s", "s", MESSAGE]
        return Contender(self.folder, command, {"AICHAT_CONFIG_DIR": "."}, files, every=5)

    def crewai(self):
        command = [programs.crewai() / "python", ROOT / "test/interop/python_runner.py"]
        files = {"agenttests/crewai/sessions/s.json": transcript(4)}
        env = programs.QUIET | self.route()
        return Contender(self.folder, [*command, "s", MESSAGE], env, files, every=ROUNDS // 5)

    def floor(self, messages, *more):
        files = {"s.json": transcript(messages)}
        return Contender(self.folder, [RIG / "floor", self.port, *more], files=files)

    def secure_route(self, extra=""):
        """nginx with a P-256 chain, and the system's bundle with that chain's root at the end."""
        certs = pki.Pki(self.stack.callback)
        root = certs.issue("Bench Root", None, pki.AUTHORITY)
        leaf = certs.issue("localhost", root, pki.LOOPBACK)
        [origin] = certs.nginx(certs.site(leaf, extra=extra, reply=f"proxy_pass {self.origin};"))
        system = Path(os.environ.get("SSL_CERT_FILE", "/etc/ssl/certs/ca-certificates.crt"))
        return origin, certs.bundle(pki.Cert(system, None), root)

    # ---- The sections ----

    def turns(self):
        origin, bundle = self.secure_route()
        floor, short, engine = self.floor(4), self.turn(), self.turn(binary=ENGINE)
        long_floor = self.floor(2000, len(shapes.compact(json.loads(transcript(2000)))))
        long = self.turn(*WHOLE_HISTORY, messages=2000)
        # Where a folder lies on the disk is worth up to 0.06 ms, so each shares its floor's.
        engine.folder = short.folder = floor.folder
        long.folder = long_floor.folder
        secure = self.turn(env=self.route(origin=origin) | {"SSL_CERT_FILE": str(bundle)})
        newer = self.turn("--tls", "1.3", env=secure.env)
        curl = self.curl(origin, "--cacert", bundle, "--tls-max", "1.2")
        newer_curl = self.curl(origin, "--cacert", bundle, "--tlsv1.3")
        field = [
            Entry("Floor", floor),
            Entry("`crew-engine`", engine, floor, 1.2, 448),
            Entry("`crew`", short, floor, 1.3, 640),
            Entry("`crew`, shell command", self.turn(env=self.route("shell/20")), floor),
        ]
        if self.rivals:
            field += [Entry("aichat", self.aichat(), floor), Entry("CrewAI", self.crewai(), floor)]
        field += [
            Entry("Floor, 2,000 messages", long_floor),
            Entry(
                "`crew`, likewise", long, long_floor, 1.5, 1024 + 3 * len(transcript(2000)) // 1024
            ),
            Entry("curl, TLS 1.2", curl),
            Entry("`crew`, likewise", secure, curl, 0.2, 1024),
            Entry("curl, TLS 1.3", newer_curl),
            Entry("`crew`, likewise", newer, newer_curl, 0.2, 1024),
        ]
        race([entry.contender for entry in field], ROUNDS)
        rows = []
        for name, c, base, most_times, most_kib in field:
            low, _, high = (figure(ns / 1e6) for ns in statistics.quantiles(c.times))
            ratio = self.report.at_most(most_times, c.ms / base.ms, show_times) if base else ""
            kib = self.report.at_most(most_kib, c.kib(1 if c.ms > 1000 else 9), show_kib)
            rows.append((name, f"{figure(c.ms)} ({low}–{high})", ratio, kib))
        table(("One turn", "Median ms (middle half)", "Against floor or curl", "Memory"), rows)

    def serve(self):
        url, report = f"{self.origin}/say/200", self.report
        with contextlib.ExitStack() as stack:
            start = servers.Starter(stack, self.folder)
            ours = start.crew(self.route())
            others = [("nginx", start.nginx(self.port), 1 / 3, None)]
            if self.rivals:
                others.append(("`aichat --serve`", start.aichat(url), 1, None))
                others.append(("LiteLLM", start.litellm(url), 20, 50))
            servers.race([ours, *(server for _, server, _, _ in others)], SERVE_ROUNDS)
            rows = [("`crew serve`", figure(ours.rate), "", show_kib(ours.kib()))]
            for name, server, times, times_kib in others:
                ratio = report.at_least(times, ours.rate / server.rate, show_times)
                memory = show_kib(server.kib())
                if times_kib:
                    larger = report.at_least(times_kib, server.kib() / ours.kib(), show_times)
                    memory += f", {larger} `crew`'s"
                rows.append((name, figure(server.rate), ratio, memory))
            table(("Server", "Requests a second", "`crew` against it", "Memory"), rows)
            grown = ours.growth(100_000)
            report.note("`serve`: growth over 100,000 requests", SETTLING_KIB, grown, show_kib)
            holder = start.crew(self.route("hold/1000"), jobs=1000)
            holder.stream_together(1000)
            report.note("`serve`: 1,000 open streams", 64 * 1024, holder.kib(), show_kib)

    def ciphers(self):
        """A long history, to servers that each have one cipher."""

        def turns(older, newer):
            origin, bundle = self.secure_route(
                f"ssl_ciphers ECDHE-ECDSA-{older}; ssl_conf_command Ciphersuites TLS_{newer};"
            )
            env = self.route(origin=origin) | {"SSL_CERT_FILE": str(bundle)}
            return {
                version: self.turn(*WHOLE_HISTORY, "--tls", version, messages=2000, env=env)
                for version in ("1.2", "1.3")
            }

        aes = turns("AES256-GCM-SHA384", "AES_256_GCM_SHA384")
        chacha = turns("CHACHA20-POLY1305", "CHACHA20_POLY1305_SHA256")
        race([*aes.values(), *chacha.values()], ROUNDS // 5)
        worst = max(aes[version].ms / chacha[version].ms for version in aes)
        self.report.note("2,000 messages with AES, against ChaCha20", 1, worst, show_times)

    def python(self):
        """Both have CrewAI's own Python. Under crew that is a second process, which is added."""
        if not self.rivals:
            return
        python = programs.crewai() / "python"
        env = programs.QUIET | self.route("shell/20") | {"OPENAI_MODEL_NAME": "m"}
        ours = self.turn("--crew", ".", "--python", "--python-path", python, env=env)
        theirs = Contender(self.folder, [python, "main.py"], env, every=10)
        for contender in (ours, theirs):
            shutil.copytree(ROOT / "test/bench/desk", contender.folder, dirs_exist_ok=True)
        race([ours, theirs], 50)
        kib = {}
        for contender in (ours, theirs):
            assert (contender.folder / "called").exists(), "the tool was not called"
            status = (contender.folder / "status").read_text()
            kib[contender] = int(re.search(r"VmHWM:\s*(\d+)", status)[1])
        kib[ours] += 2 * ours.kib(1)  # With the supervisor, which is a fork of it.
        faster = self.report.at_most(0.1, ours.ms / theirs.ms, show_times)
        smaller = self.report.at_most(0.25, kib[ours] / kib[theirs], show_times)
        rows = [
            ("Time", show_ms(ours.ms), show_ms(theirs.ms), faster),
            ("Memory", show_kib(kib[ours]), show_kib(kib[theirs]), smaller),
        ]
        table(("A Python project", "`crew`", "CrewAI", "Ratio"), rows)

    def growth(self):
        jobs = {
            "2,000 messages": lambda k: self.turn(*WHOLE_HISTORY, messages=2000 * k),
            "500 KB reply": lambda k: self.turn(env=self.route(f"say/{500_000 * k}")),
            "100 KB streamed": lambda k: self.turn(env=self.route(f"stream/{100_000 * k}")),
            "10 MB tool output": lambda k: self.turn(env=self.route(f"shell/{10_000_000 * k}")),
            "100 tasks": lambda k: self.project(100 * k),
            "100 rows": lambda k: self.rows(100 * k),
        }
        rows = []
        for name, make in jobs.items():
            small, large = make(1), make(10)
            race([small, large], 11)
            rows.append(self.tenfold(name, small, large, 2))
        table(("Work", "ms", "Memory", "Tenfold: time, memory (≤11×)"), rows)

    def tenfold(self, name, small, large, runs, most_kib=None, times=None):
        """A row: the cost of some work, and of ten times as much against that."""
        kib = small.kib(runs)
        ratios = times or large.ms / small.ms, large.kib(runs) / kib
        cells = (self.report.at_most(11, ratio, show_times, stated=True) for ratio in ratios)
        return (
            name,
            figure(small.ms),
            self.report.at_most(most_kib, kib, show_kib),
            ", ".join(cells),
        )

    def inputs(self):
        jobs = {
            "A row: `[0,0,…]`": (self.in_row, shapes.zeros),
            "A row: `[[],[],…]`": (self.in_row, shapes.empty_lists),
            "A row: lists 100 deep": (self.in_row, shapes.nested_lists),
            'A row of `"a":0,…`': (self.as_row, shapes.one_name),
            "A row of many names": (self.as_row, shapes.many_names),
            "`crew.jsonc`: `[0,0,…]`": (self.in_jsonc, shapes.zeros),
            "YAML: `[0,0,…]`": (self.in_yaml, shapes.zeros),
            "YAML: lines of `- 0`": (self.in_yaml, shapes.yaml_lines),
            "YAML: `[{a},{a},…]`": (self.in_yaml, shapes.yaml_mappings),
            "YAML: `[a:,a:,…]`": (self.in_yaml, shapes.yaml_pairs),
            "YAML: `[{a,b,…},…]`": (self.in_yaml, shapes.yaml_letters),
            "YAML: `[.5,.5,…]`": (self.in_yaml, shapes.yaml_respelled),
            "YAML: merged and repeated keys": (self.in_yaml, shapes.yaml_merges),
            "A reply: `[0,0,…]`": (self.in_reply, shapes.zeros),
            "A reply's reasoning: `[0,0,…]`": (self.in_reasoning, shapes.zeros),
            "A call's arguments: `[0,0,…]`": (self.in_arguments, shapes.zeros),
            "Schema: `[0,0,…]`": (self.under_schema, shapes.integers),
            "Schema: required properties": (self.under_schema, shapes.required_properties),
            "Schema: `enum` and `uniqueItems`": (self.under_schema, shapes.unique_choices),
            "Schema: references": (self.under_schema, shapes.references),
            "Schema: nested unions": (self.under_schema, shapes.nested_unions),
        }
        rows, figures = {}, {}
        for name, (place, shape) in jobs.items():
            small, large = place(shape(INPUT_BYTES)), place(shape(10 * INPUT_BYTES))
            _, ms, slower = compare_tenfold(small, large)
            larger = large.kib(1) * 1024 / (10 * INPUT_BYTES)
            figures[name] = ms, slower, larger
            rows[name] = (
                name,
                figure(ms),
                self.report.at_most(11, slower, show_times, stated=True),
                self.report.at_most(20, larger, show_times, stated=True),
            )
        worst = {max(figures, key=lambda name: figures[name][column]) for column in range(3)}
        shown = [row for name, row in rows.items() if name in worst or self.every_row]
        first = "4 MB of input" if self.every_row else f"4 MB: worst of {len(jobs)} shapes"
        table((first, "ms", "Against 400 KB (≤11×)", "Memory against size (≤20×)"), shown)

    def chat(self, turns):
        """Peak memory, and the size of the transcript, in KiB."""
        words = ("chat", "--sessions", ".", "-s", "s")
        chat = self.crew(*words, files={"s.json": "[]"}, given=f"{MESSAGE}\n" * turns)
        return chat.kib(1), (chat.folder / "s.json").stat().st_size / 1024

    def knowledge(self):
        """Debian's Python manual, and ten copies of it. A cold turn has no cache, and saves one."""
        tenfold = Path(self.folder, "manuals")
        for copy in range(10):
            shutil.copytree(manual.folder(), tenfold / str(copy))
        question = "How do I write log messages to a file?"

        def turn(corpus, *options):
            words = ("--sessions", ".", "--knowledge", corpus, *options, "--", "s", question)
            return self.crew(*words, files={"s.json": transcript(4)})

        plain, warm, warm_ten = self.turn(), turn(manual.folder()), turn(tenfold)
        race([plain, warm, warm_ten], ROUNDS // 5)
        cold, cold_ten = turn(manual.folder()), turn(tenfold)
        for c in (cold, cold_ten):
            c.removed = ".retrieval"
        race([cold], 11)
        _, _, cold_times = compare_tenfold(cold, cold_ten)
        chunks, fts5_ms = manual.chunks(warm.folder), []
        for number in range(5):
            start = time.perf_counter()
            manual.fts5(Path(self.folder, f"{number}.db"), chunks).close()
            fts5_ms.append((time.perf_counter() - start) * 1000)
        fts5 = statistics.median(fts5_ms)

        rows = [
            self.tenfold("Indexing", cold, cold_ten, 1, times=cold_times),
            self.tenfold("A later turn", warm, warm_ten, 1, 16 * 1024),
        ]
        table(("11 MB of knowledge", "ms", "Memory", "Tenfold (≤11×)"), rows)
        self.report.note("Indexing, against FTS5", 1, cold.ms / fts5, show_times)
        self.report.note("A later turn, against a plain one", 10, warm.ms / plain.ms, show_times)

    def endurance(self):
        grown, added = (
            late - early for late, early in zip(self.chat(1000), self.chat(10), strict=True)
        )
        self.report.note("`chat`: growth over 1,000 turns", round(3 * added), grown, show_kib)
        little, much = (self.turn(env=self.route(f"shell/{10**n}")).kib(3) for n in (6, 9))
        self.report.note(
            "Memory: 1 GB of tool output, against 1 MB", 1.1, much / little, show_times
        )

    def size(self):
        for name, budget in BUDGETS_KIB.items():
            kib = os.path.getsize(ROOT / name) / 1024
            self.report.note(f"Size of `{name}`", budget, kib, show_kib)

    def describe_machine(self):
        model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        disk = subprocess.check_output(["df", "--output=fstype", self.folder], text=True).split()
        print(
            f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores; "
            f"Linux {platform.release().partition('-')[0]}; {disk[-1]}; "
            f"load {os.getloadavg()[0]:.1f} at the start."
        )


SECTIONS = (
    "turns",
    "serve",
    "ciphers",
    "python",
    "growth",
    "inputs",
    "knowledge",
    "endurance",
    "size",
)
RIVALS = {
    "turns": (programs.aichat, programs.crewai),
    "serve": (programs.aichat, programs.litellm),
    "python": (programs.crewai,),
}


def install_and_leave_the_network(sections, rivals):
    """Starts again with only loopback, so that no contender can reach its vendor."""
    for section in sections:
        for install in RIVALS.get(section, ()) if rivals else ():
            install()
    if "knowledge" in sections:
        manual.folder()
    jail = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"]
    os.execvp(jail[0], [*jail, "--setenv", "BENCH_OFFLINE", "1", sys.executable, *sys.argv])


def main(words):
    """The word `alone` leaves out the contenders that have to be installed."""
    if unknown := set(words) - {*SECTIONS, "alone"}:
        sys.exit(f"no such part: {', '.join(unknown)}; there are {', '.join(SECTIONS)} and alone")
    named = [section for section in SECTIONS if section in words]
    rivals = "alone" not in words
    if "BENCH_OFFLINE" not in os.environ:
        install_and_leave_the_network(named or SECTIONS, rivals)
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with contextlib.ExitStack() as stack:
        bench = Bench(stack, rivals, every_row=bool(named))
        bench.describe_machine()
        for section in named or SECTIONS:
            getattr(bench, section)()
        bench.report.conclude()


if __name__ == "__main__":
    main(sys.argv[1:])
