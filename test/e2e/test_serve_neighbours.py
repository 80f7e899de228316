"""The clients of `crew serve` among each other: whatever one does, or suffers, it does alone."""

import json
import os
import select
import signal
import socket
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from harness import HUNG_S, SANITIZED, call, refuse, say, shell, wait_for
from serving import HEALTH, ServeTest, chat, head, limited, read_answer, session, whole
from test_sandbox import NEEDS_LANDLOCK
from tooling import ToolTest, is_alive

MIB = 1 << 20
PLAIN_MEMORY = unittest.skipIf(SANITIZED, "the sanitizer has its own use for memory")


def obey(request):
    """Runs the message as a command, and answers with what that printed."""
    results = request.said("result")
    return say(results[-1].strip()) if results else shell(request.said("user")[-1])


def waiting_command(name):
    return f"sleep 300 & echo $$ $! >{name}; until [ -e go ]; do sleep 0.02; done; echo {name}"


def hungry(items):
    """A body whose tree is over ten times its size."""
    return json.dumps(chat())[:-1] + ',"metadata":[' + "0," * items + "0]}"


class SlowClients(ServeTest):
    def test_those_who_send_slowly_hold_up_nobody(self):
        self.echo_route()
        self.start_server("--jobs", "1", "--client-timeout", "600")
        for _ in range(10):  # All that they announce is more than the server has room for.
            self.send_bytes(head("Transfer-Encoding: chunked") + b"1\r\n{\r\n")
            self.send_bytes(head(f"Content-Length: {16 * MIB}") + b"{")
        request = whole(chat("slow"))
        halves = [(self.connect(), cut) for cut in (0, 5, 60, len(request) - 1)]
        for client, cut in halves:
            client.sendall(request[:cut])
        self.settle()
        self.assertEqual(self.post(chat("quick")).content, "quick")
        for client, cut in halves:
            self.assertEqual(read_answer(self.send_bytes(request[cut:], client)).content, "slow")

    def test_bodies_have_a_limit_in_all(self):
        self.echo_route()
        self.start_server("--jobs", "9", "--client-timeout", "600")
        held = [self.send(json.dumps(chat("hold")).ljust(16 * MIB)) for _ in range(8)]
        wait_for(lambda: len(self.requests) == 8)
        chunked = head("Transfer-Encoding: chunked") + b"2\r\n{}\r\n0\r\n\r\n"
        for answer in (self.post(chat()), read_answer(self.send_bytes(chunked))):
            self.assert_refused(answer, 429, "no room")
            self.assertEqual(answer.headers["retry-after"], "1")
        self.release("hold")
        self.assertEqual([self.receive(each).status for each in held], [200] * 8)
        self.assertEqual(self.post(json.dumps(chat()).ljust(16 * MIB)).status, 200)

    @contextmanager
    def all_at_once(self):
        """A client's time runs from when it is accepted, so the server stands still meanwhile."""
        self.server.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.server.send_signal(signal.SIGCONT)

    def slow_reader(self, stream):
        """Its answer has begun, and is more than the kernel will hold for it."""
        client = socket.socket()
        self.addCleanup(client.close)
        client.settimeout(HUNG_S)
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
        with self.all_at_once():
            client.connect(("127.0.0.1", self.port))
            reader = self.send_bytes(whole(chat("long", stream=stream)), client)
        client.recv(1, socket.MSG_PEEK)
        return reader

    def long_route(self):
        text = "word " * (6 * MIB // 5) + "end"
        self.serve(lambda request: say(text if request.said("user") == ["long"] else "short"))
        return text

    def test_those_who_read_slowly_hold_up_nobody(self):
        text = self.long_route()
        self.start_server("--jobs", "1", "--client-timeout", "600", "--no-stream")
        readers = [self.slow_reader(stream) for stream in (False, True)]
        self.assertEqual(self.post(chat()).content, "short")
        for reader in readers:
            self.assertTrue(read_answer(reader).content == text)

    def test_one_who_never_reads_is_dropped(self):
        text = self.long_route()
        self.start_server("--client-timeout", "1", "--shutdown-timeout", "600", "--no-stream")
        reader = self.slow_reader(stream=False)
        self.assertEqual(self.stop_server().status, 0)
        self.assertLess(len(reader.read()), len(text))

    def test_idle_and_unfinished_requests_end(self):
        self.echo_route()
        self.start_server("--client-timeout", "1")
        with self.all_at_once():
            silent = self.send_bytes(b"")
            answered = self.send_bytes(HEALTH)
            unfinished = [self.send_bytes(HEALTH[:-2]), self.send_bytes(whole(chat())[:-1])]
            at_work = self.send_bytes(whole(chat("hold")))
        self.assertEqual(silent.read(), b"")
        self.assertEqual((read_answer(answered).status, answered.read()), (200, b""))
        for reader in unfinished:
            self.assert_refused(read_answer(reader), 408, "--client-timeout")
        self.release("hold")
        self.assertEqual(read_answer(at_work).content, "hold")

    def test_a_byte_now_and_then_gains_no_time(self):
        self.echo_route()
        self.start_server("--client-timeout", "1")
        with self.all_at_once():
            client = self.connect()
            reader = self.send_bytes(HEALTH[:-2] + b"X: ", client)
        wait_for(lambda: select.select([client], [], [], 0.05)[0] or not client.send(b"x"))
        self.assertEqual(read_answer(reader).status, 408)


class Connections(ServeTest):
    def assert_strangers_make_way(self, count, *limits):
        self.echo_route()
        self.start_server("--client-timeout", "600", wrapper=limited(*limits))
        at_work = self.hold("hold")
        strangers = [self.send_bytes(HEALTH[:-2]) for _ in range(count)]
        self.assertEqual(self.post(chat("new")).content, "new")
        self.assertEqual(strangers[0].read(), b"")
        self.release("hold")
        self.assertEqual(self.receive(at_work).content, "hold")

    def test_strangers_cannot_take_all_descriptors(self):
        self.assert_strangers_make_way(120, "-n 80")

    @PLAIN_MEMORY
    def test_strangers_cannot_take_all_memory(self):
        self.assert_strangers_make_way(400, "-v 262144")

    def test_more_clients_than_there_is_room_for_are_all_answered(self):
        self.echo_route()
        self.start_server("--client-timeout", "600", wrapper=limited("-n 64"))
        self.server.send_signal(signal.SIGSTOP)
        readers = [self.send_bytes(whole(chat(f"n{n}"))) for n in range(80)]
        self.server.send_signal(signal.SIGCONT)
        answers = [read_answer(reader) for reader in readers]
        self.assertIn(200, [answer.status for answer in answers])
        for n, answer in enumerate(answers):
            if answer.status != 429:
                self.assertEqual(answer.content, f"n{n}")

    def test_commands_still_find_descriptors(self):
        self.serve(obey)
        self.start_server("--tools", "run_shell", wrapper=limited("-n 80"))
        for _ in range(100):
            self.send_bytes(HEALTH[:-2])
        self.assertEqual(self.post(chat("echo ran")).content, "ran")


class HangUps(ServeTest, ToolTest):
    def test_a_clients_commands_end_with_it_and_nobody_elses(self):
        self.serve(obey)
        self.start_server("--tools", "run_shell")
        stays = self.send(chat(waiting_command("stays")))
        spared = self.pids_in("stays")
        for name, stream in (("whole", False), ("streamed", True)):
            leaves = self.send(chat(waiting_command(name), stream=stream), headers=session(name))
            doomed = self.pids_in(name)
            leaves.close()
            wait_for(lambda pids=doomed: not any(map(is_alive, pids)), "the commands' end")
        self.assertTrue(all(map(is_alive, spared)))
        self.write("go", "")
        self.assertEqual(self.receive(stays).content, "stays")
        wait_for(lambda: not any(map(is_alive, spared)), "the end of what it left running")
        self.assertEqual((len(self.requests), list(self.sessions.glob("*.json"))), (4, []))
        self.assertNotIn("failed", self.stop_server().stderr)

    def test_its_place_and_its_session_are_free_at_once(self):
        self.echo_route()
        self.start_server("--jobs", "1")
        running = self.hold("hold", session("notes"))
        queued = self.send(chat("never"))
        self.settle()
        queued.close()
        self.settle()
        running.close()
        self.assertEqual(self.post(chat("next"), headers=session("notes")).content, "next")
        self.assertEqual([each.said("user") for each in self.requests], [["hold"], ["next"]])

    def test_one_who_only_stops_sending_is_told(self):
        self.echo_route()
        self.start_server()
        client = self.connect()
        reader = self.send_bytes(whole(chat("hold")), client)
        client.shutdown(socket.SHUT_WR)
        self.assert_refused(read_answer(reader), 503, "closed its end")


class Queue(ServeTest):
    def line_up(self, *texts, headers=None):
        connections = []
        for text in texts:
            connections.append(self.send(chat(text), headers=headers))
            self.settle()
        return connections

    def test_past_the_queue_the_answer_is_429(self):
        self.echo_route()
        self.start_server("--jobs", "2")
        texts = ["hold 1", "hold 2", *(f"n{n}" for n in range(16))]
        connections = [self.hold(texts[0]), self.hold(texts[1]), *self.line_up(*texts[2:])]
        for stream in (False, True):
            answer = self.post(chat(stream=stream))
            self.assert_refused(answer, 429, "16 requests wait")
            self.assertEqual(answer.headers["retry-after"], "1")
        self.assertEqual((self.messages, self.get("/v1/models").status), (texts[:2], 200))
        self.release("hold 1")
        wait_for(lambda: len(self.requests) == len(texts))
        self.release("hold 2")
        self.assertEqual([self.receive(each).content for each in connections], texts)
        self.assertEqual(self.messages, texts)

    def test_a_sessions_turns_go_in_order_and_hold_up_no_other(self):
        self.echo_route()
        self.start_server("--jobs", "2")
        first = self.hold("hold", session("a"))
        later = self.line_up("one", "left", "two", "three", headers=session("a"))
        later.pop(1).close()
        self.assertEqual(self.post(chat("other"), headers=session("b")).content, "other")
        self.release("hold")
        texts = [self.receive(each).content for each in (first, *later)]
        self.assertEqual(texts, ["hold", "one", "two", "three"])
        stored = json.loads((self.sessions / "a.json").read_text())
        self.assertEqual([entry["content"] for entry in stored], [t for t in texts for _ in "12"])
        self.assertEqual(self.requests[-1].said("user"), texts)


class Shutdown(ServeTest, ToolTest):
    def stop_accepting(self):
        idle = self.send_bytes(HEALTH)
        read_answer(idle)
        self.server.terminate()
        self.assertEqual(idle.read(), b"")
        self.assertRaises(ConnectionError, self.connect)

    def test_work_under_way_and_in_the_queue_is_finished(self):
        self.echo_route()
        self.start_server("--jobs", "1", "--shutdown-timeout", "600", "--client-timeout", "600")
        running = self.hold("hold", session("notes"), stream=True)
        queued = self.send_bytes(whole(chat("queued")) + whole(chat("sent ahead")))
        self.settle()
        self.stop_accepting()
        self.release("hold")
        self.assertEqual(self.receive(running).content, "hold")
        answer = read_answer(queued)
        self.assertEqual((answer.content, answer.headers["connection"]), ("queued", "close"))
        outcome = self.finish(self.server)
        self.assertEqual((outcome.status, outcome.stderr, queued.read()), (0, "", b""))
        self.assertTrue((self.sessions / "notes.json").exists())

    def assert_cut_short(self, seconds, stop):
        self.serve(obey)
        self.start_server("--tools", "run_shell", "--shutdown-timeout", seconds)
        connection = self.send(chat("trap '' TERM; " + waiting_command("pids")))
        self.send_bytes(whole(chat())[:-1])
        pids = self.pids_in("pids")
        stop()
        self.assert_refused(self.receive(connection), 503, "the server's shutdown")
        outcome = self.finish(self.server)
        self.assertEqual(outcome.status, 1)
        self.assertIn("requests that the shutdown cut short: 1", outcome.stderr)
        wait_for(lambda: not any(map(is_alive, pids)), "the commands' end")

    def test_what_outlasts_the_deadline_is_cancelled(self):
        self.assert_cut_short(0.2, self.stop_accepting)

    def test_a_second_signal_ends_the_wait(self):
        self.assert_cut_short(600, lambda: (self.stop_accepting(), self.server.terminate()))


class FailingAlone(ServeTest, ToolTest):
    def assert_alone(self, options, limits, fail):
        self.echo_route()
        self.start_server(*options, wrapper=limited(*limits))
        neighbour = self.hold("hold")
        for _ in range(2):
            fail()
            self.assertEqual(self.post(chat("next")).content, "next")
        self.release("hold")
        self.assertEqual(self.receive(neighbour).content, "hold")

    def test_a_request_that_is_too_much_to_read(self):
        def fail():
            self.assert_refused(self.post(hungry(MIB)), 413, "--request-memory")

        self.assert_alone(("--request-memory", "8"), (), fail)

    @PLAIN_MEMORY
    def test_a_request_that_the_system_has_no_memory_for(self):
        def fail():
            self.assert_refused(self.post(hungry(3 * MIB)), 413, "out of memory")

        for limit in ("-v 100000", "-d 100000"):
            with self.subTest(limit):
                self.assert_alone(("--request-memory", "2047"), (limit,), fail)

    @PLAIN_MEMORY
    def test_many_at_once_that_the_system_has_no_memory_for(self):
        def send_all(body, count):
            request = head(f"Content-Length: {len(body)}") + body.encode()
            clients = [self.connect() for _ in range(count)]
            for client in clients:
                with suppress(ConnectionError):
                    client.sendall(request[:-1])
            for client in clients:
                with suppress(ConnectionError):
                    client.sendall(request[-1:])
            return {read_answer(client.makefile("rb")).status for client in clients}

        def fail():
            self.assertLessEqual(send_all(hungry(3 * MIB), 2), {200, 413, 429})
            self.assertLessEqual(send_all("{}".ljust(15 * MIB), 7), {400, 413, 429})

        self.assert_alone(("--request-memory", "2047"), ("-v 100000",), fail)

    def test_a_run_that_takes_too_much_memory(self):
        self.serve(lambda request: say("x" * 6 * MIB if "much" in request.text else "little"))
        self.start_server("--request-memory", "4", "--no-stream")
        answer = self.post(chat("much"), headers=session("notes"))
        self.assert_refused(answer, 422, "out of memory (--request-memory is 4 MiB)")
        self.assertEqual(self.post(chat(), headers=session("notes")).content, "little")
        self.assertEqual(self.requests[-1].said("user"), ["Go."])

    def test_each_request_has_its_own_time(self):
        self.serve(obey)
        self.start_server("--tools", "run_shell", "--timeout", "4")
        late = self.send(chat(waiting_command("pids")))
        pids = self.pids_in("pids")
        self.assert_refused(self.receive(late), 504, "--timeout is 4 s")
        wait_for(lambda: not any(map(is_alive, pids)), "the commands' end")
        self.assertEqual(self.post(chat("echo later")).content, "later")


class Leaks(ServeTest):
    def children(self):
        """Zombies too."""
        found = []
        for path in Path("/proc").glob("[0-9]*/stat"):
            try:
                fields = path.read_text().rpartition(") ")[2].split()
            except OSError:
                continue
            if int(fields[1]) == self.server.pid:
                found.append(path.parent.name)
        return found

    def descriptors(self):
        try:
            return len(os.listdir(f"/proc/{self.server.pid}/fd"))
        except PermissionError:
            self.skipTest("only root can look into a server that has run a command")

    def address_space(self):
        pages = int(Path(f"/proc/{self.server.pid}/statm").read_text().split()[0])
        return pages * os.sysconf("SC_PAGE_SIZE")

    @NEEDS_LANDLOCK
    def test_no_descriptor_process_or_folder_is_left(self):
        self.serve(obey)
        temporary = self.home / "tmp"
        temporary.mkdir()
        self.start_server("--tools", "run_shell", "--sandbox", "workdir", env={"TMPDIR": temporary})
        before = self.descriptors()

        def visit(n):
            command = f"touch $TMPDIR/x; sleep 300 & echo $TMPDIR; touch began{n}"
            if n % 3:
                return self.post(chat(command), headers=session(f"s{n % 4}")).content
            connection = self.send(chat(command + "; wait", stream=True))
            wait_for((self.work / f"began{n}").exists)
            return connection.close()

        with ThreadPoolExecutor(4) as pool:
            folders = {Path(text) for text in pool.map(visit, range(24)) if text}
        self.assertEqual((len(folders), {each.parent for each in folders}), (16, {temporary}))
        wait_for(lambda: not self.children(), "no child")
        wait_for(lambda: not any(temporary.iterdir()), "no temporary folder")
        wait_for(lambda: self.descriptors() <= before + 5, "only idle connections to the route")
        self.assertEqual({path.suffix for path in self.sessions.iterdir()}, {".json", ".calls"})

    @PLAIN_MEMORY
    def test_memory_does_not_grow(self):
        def reply(request):
            if "fail" in request.said("user")[-1]:
                return refuse(400, "No.")
            return say("Ok.") if request.said("result") else call("get_working_folder")

        self.serve(reply)
        crew = self.project("p", {"description": "{a}"}, {"description": "Edit"})
        self.start_server(*crew, "--tools", "get_working_folder", "--no-save", "--jobs", "1")
        client = self.connect()
        reader = self.send_bytes(b"", client)

        def size_after(rounds):
            for n in rounds:
                for request, status in (
                    (whole(chat(f"{n:999}"), f"X-Crew-Session: s{n:0100}"), 200),
                    (whole(chat(f"{n:999}", model="p", stream=True)), 200),
                    (whole(chat("fail")), 502),
                    (whole({"n": n}), 400),
                ):
                    client.sendall(request)
                    self.assertEqual(read_answer(reader).status, status)
            client.sendall(HEALTH)
            read_answer(reader)
            return self.address_space()

        early = size_after(range(10))
        self.assertLessEqual(size_after(range(10, 160)) - early, MIB // 4)
