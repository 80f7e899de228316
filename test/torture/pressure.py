"""A full file system, a crowd of turns, and inputs past each limit with little memory."""

import contextlib
import gzip
import itertools
import json
import os
import socket
import tempfile
import threading
from pathlib import Path

from trial import ANSWER, CREW, LIBC, WORKS, CrewRun, FirstTurn, Turn
from trial import demand, exchange, outlast_orphans, transcript
from harness import say, shell

CLONE_NEWNS, CLONE_NEWUSER = 0x20000, 0x10000000
PAGE = os.sysconf("SC_PAGE_SIZE")
MIB = 1 << 20
CROWD = 200


def enter_namespace():
    """Lets this process, root or not, mount file systems that no other sees."""
    uid, gid = os.getuid(), os.getgid()
    if LIBC.unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0:
        with contextlib.suppress(OSError):
            for name, text in (
                ("setgroups", "deny"),
                ("uid_map", f"0 {uid} 1"),
                ("gid_map", f"0 {gid} 1"),
            ):
                Path("/proc/self", name).write_text(text)


def fill_disk(work, pages, inodes):
    """The work's files are on a tmpfs that has only so many pages, or inodes, to spare."""
    with tempfile.TemporaryDirectory(prefix="crew-torture-") as place:
        if LIBC.mount(b"none", place.encode(), b"tmpfs", 0, b"size=%d,nr_inodes=64" % (64 * PAGE)):
            return None
        try:
            ballast = Path(place, "ballast")
            ballast.mkdir()
            with work(inside=Path(place, "home")) as trial:
                (ballast / "pages").write_bytes(bytes((os.statvfs(place).f_bfree - pages) * PAGE))
                for number in range(os.statvfs(place).f_ffree - inodes):
                    (ballast / str(number)).touch()
                ending = trial.check(trial.run()).get("error", "answered")
                for path in ballast.iterdir():
                    path.unlink()
                trial.recover()
                return ending
        finally:
            LIBC.umount(place.encode())


def full_disks():
    for work in WORKS:
        yield from ((fill_disk, work, pages, 16) for pages in range(24))
        yield from ((fill_disk, work, 32, inodes) for inodes in range(6))


def crowd(sessions):
    """Every turn must be answered and kept once, and must have seen all that went before it."""
    with Turn() as trial:
        turns = [(f"c{i % sessions}", f"Turn {i}.") for i in range(CROWD)]
        children = [trial.start("--", session, message) for session, message in turns]
        for child in children:
            outcome = trial.finish(child)
            demand(trial.envelope_of(outcome)["result"] == ANSWER, outcome)
        demand(not outlast_orphans(), "a process was left running")
        demand(len((trial.folder / "ran").read_text()) == CROWD, "not one tool call for each turn")
        left = set(trial.strays()) - {f"state/sessions/{session}.json" for session, _ in turns}
        demand(not left, f"temporary files were left: {left}")
        seen = {r.said("user")[-1]: r.said("user") for r in trial.route.requests}
        for session in {session for session, _ in turns}:
            data = (trial.home / f"state/sessions/{session}.json").read_bytes()
            kept = [entry["content"] for entry in json.loads(data)[::2]]
            demand(data == transcript([e for m in kept for e in exchange(m)]), "a bad transcript")
            demand(sorted(kept) == sorted(m for s, m in turns if s == session), "a turn was lost")
            demand(all(seen[m] == kept[: i + 1] for i, m in enumerate(kept)), "turns overlapped")
        return "answered"


# ---- Limits ----

CONFINED = ("sh", "-c", 'ulimit -v 131072 && ulimit -t 10 && exec "$@"', "sh", CREW)
HEAD = b"HTTP/1.1 200 OK\r\n"


@contextlib.contextmanager
def firehose(trial, start, again):
    """A route that answers with `start`, and then with `again` for as long as anyone listens."""

    def serve():
        with contextlib.suppress(OSError), listener:
            while True:
                with listener.accept()[0] as client, contextlib.suppress(OSError):
                    client.recv(1 << 20)
                    for piece in itertools.chain([start], itertools.repeat(again * 1000)):
                        client.sendall(piece)

    listener = socket.create_server(("127.0.0.1", 0))
    trial.env["OPENAI_BASE_URL"] = f"http://127.0.0.1:{listener.getsockname()[1]}"
    threading.Thread(target=serve, daemon=True).start()
    yield
    listener.shutdown(socket.SHUT_RDWR)


def refused(trial, words, **how):
    envelope = trial.envelope_of(trial.run(program=CONFINED, **how))
    demand(envelope["is_error"] and words in envelope["result"], f"not {words}: {envelope}")
    demand(not outlast_orphans() and not trial.strays(), "something was left behind")
    return envelope["error"]


def endless_reply(words, start, again):
    with FirstTurn() as trial, firehose(trial, HEAD + start, again):
        return refused(trial, words)


def gzip_bomb():
    body = gzip.compress(b" " * (200 * MIB), 1)
    start = b"Content-Encoding: gzip\r\nContent-Length: %d\r\n\r\n" % len(body)
    return endless_reply("32 MiB", start + body, b" ")


def endless_message():
    with FirstTurn() as trial, open("/dev/zero") as zeros:
        trial.arguments = ("ask", "--json", "-")
        return refused(trial, "8 MiB", stdin=zeros)


def swollen_file(work, name, words, content):
    """`content` is bytes, or the size of a sparse file."""
    with work() as trial:
        if isinstance(content, int):
            os.truncate(trial.home / name, content)
        else:
            trial.write(name, content)
        before = (trial.home / name).stat()
        ending = refused(trial, words)
        after = (trial.home / name).stat()
        demand((before.st_ino, before.st_mtime) == (after.st_ino, after.st_mtime), "it was touched")
        return ending


def deep_reply():
    with FirstTurn() as trial:
        trial.route.script = [{"body": "[" * MIB + "]" * MIB}]
        return refused(trial, "128")


def flooding_tool():
    with FirstTurn() as trial:
        trial.route.script = [shell("yes | head -c 300000000"), say(ANSWER)]
        ending = trial.check(trial.run(program=CONFINED)).get("error", "answered")
        told = trial.route.requests[-1].said("result")
        demand(told and 30000 < len(told[0]) < 33000, "the result was not cut to 32 KiB")
        return ending


def limits():
    words = b'data: {"choices":[{"delta":{"content":"' + b"x" * 200 + b'"}}]}\n\n'
    yield (endless_message,)
    yield endless_reply, "64 KiB", b"", b"X-More: more\r\n"
    yield endless_reply, "64 KiB", b"X-More: ", b"more"
    yield endless_reply, "32 MiB", b"Content-Length: 99999999999\r\n\r\n", b"[0]"
    yield endless_reply, "32 MiB", b'\r\n{"choices":"', b"x" * 100
    yield endless_reply, "32 MiB", b"Transfer-Encoding: chunked\r\n\r\n", b"9\r\n[1,2,3,4,\r\n"
    yield endless_reply, "32 MiB", b"\r\n", words
    yield endless_reply, "32 MiB", b"\r\ndata: ", b"x" * 100
    yield (gzip_bomb,)
    yield (deep_reply,)
    yield swollen_file, Turn, "state/sessions/s.json", "256 MiB", 1 << 30
    yield swollen_file, Turn, "state/sessions/s.json", "128", b"[" * MIB
    yield swollen_file, CrewRun, "crew.jsonc", "4 MiB", 1 << 30
    yield swollen_file, CrewRun, "crew.jsonc", "128", b"[" * MIB
    yield (flooding_tool,)
