"""The promises of docs/security.md, at each Landlock ABI that changes how they are kept."""

import ctypes
import json
import os
import platform
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from harness import NEEDS_FULL_BUILD, ROOT, call, can_unshare, say, shell, wait_for
from tooling import ToolTest

KERNEL_ABI = ctypes.CDLL(None).syscall(444, None, ctypes.c_long(0), ctypes.c_long(1))
ABIS = sorted({min(abi, KERNEL_ABI) for abi in (1, 2, 3, 4, 5, 6, KERNEL_ABI)})
NEEDS_LANDLOCK = unittest.skipIf(KERNEL_ABI < 1, "this kernel has no Landlock")
# On a machine without python3 or git, `make test` unpacks them here, outside the sandbox.
FETCHED = ("--allow-read", ROOT / "build/tools") if (ROOT / "build/tools").exists() else ()
PYTHON = shutil.which("/usr/bin/python3") or sys.executable
FILES = "read append linked unlink rename truncate chmod"
READABLE_FILES = "hard trunc fchmod chattr"

ORDINARY_WORK = """set -e; mkdir "$1"; cd "$1"
echo 'int main(void) { return 0; }' > h.c; cc h.c; ./a.out
printf '#!/bin/sh\\necho script\\n' > s; chmod +x s; ./s
touch -d 2020-01-02 s; mkdir d; ln -s s d/link; cp -p s d; tar cf t.tar d; rm -r d; tar xf t.tar
date -r d/s +%F; mv d/s moved; sed -i s/script/edited/ moved; ./moved
git init -q .; git add .; git -c user.name=a -c user.email=a@example.com commit -qm first
git log --format=%s; ps -o comm= -p $$ | grep -c sh; python3 -c 'print(6 * 7)'
timeout 0.01 sleep 300 || echo $?
"""


def snapshot(folder):
    return {path: (path.lstat().st_ctime_ns, path.lstat().st_size) for path in folder.rglob("*")}


class SandboxTest(ToolTest):
    ordinary = False

    def setUp(self):
        super().setUp()
        self.write("../.gitconfig", "[user]\nname = private\n")
        self.env["TMPDIR"] = tempfile.mkdtemp(dir=self.home)

    def inside(self, commands, *options, abi=KERNEL_ABI):
        if self.ordinary:
            self.become_ordinary()
        return self.results(map(shell, commands), *options, env={"CREW_LANDLOCK_ABI": abi})


@NEEDS_LANDLOCK
class Promises(SandboxTest):
    def listener(self, family, kind, address):
        listener = socket.socket(family, kind)
        self.addCleanup(listener.close)
        listener.bind(address)
        if kind == socket.SOCK_STREAM:
            listener.listen()
        return listener.getsockname()[1]

    def attempt(self, *options, abi=KERNEL_ABI):
        """Gives each attempt's outcome by kind, and whether the files outside stayed the same."""
        outside = Path(tempfile.mkdtemp(dir=self.home))
        for name in [*FILES.split(), *(f"readable/{n}" for n in READABLE_FILES.split())]:
            self.write(outside / name, "precious")
        self.listener(socket.AF_UNIX, socket.SOCK_STREAM, str(outside / "listener"))
        self.listener(socket.AF_UNIX, socket.SOCK_DGRAM, str(outside / "datagrams"))
        tcp = self.listener(socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0))
        udp = self.listener(socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0))
        shutil.copy(Path(__file__).with_name("sandbox_attempts.py"), self.work)
        if self.ordinary:
            self.become_ordinary()
        victim = subprocess.Popen(["sleep", "300"], start_new_session=True, **self.identity)
        self.addCleanup(self.end, victim)
        before = snapshot(outside)
        command = f"{PYTHON} -I sandbox_attempts.py {outside} {victim.pid} {tcp} {udp}"
        options += ("--allow-read", outside / "readable", *FETCHED)
        [seen] = self.results([shell(command)], *options, env={"CREW_LANDLOCK_ABI": abi})
        self.assertRegex(seen, "^{")
        return json.loads(seen), snapshot(outside) == before

    def check(self, outcomes, allowed):
        for kind, of_kind in outcomes.items():
            for name, outcome in of_kind.items():
                if kind.isupper():
                    self.assertEqual(outcome, kind, name)
                elif kind in allowed:
                    self.assertEqual(outcome, "ok", f"{kind}: {name}")
                else:
                    self.assertRegex(outcome, "EACCES|EPERM|EXDEV|ENOSYS", f"{kind}: {name}")

    def test_without_the_sandbox_the_attempts_succeed(self):
        outcomes, unchanged = self.attempt()
        self.check({k: v for k, v in outcomes.items() if k.islower()}, allowed=outcomes)
        self.assertFalse(unchanged)

    def test_each_mode_at_each_abi(self):
        for abi in ABIS:
            for mode, allowed in (("read-only", ["own", "read"]), ("workdir", ["own", "workdir"])):
                with self.subTest(abi=abi, mode=mode):
                    outcomes, unchanged = self.attempt("--sandbox", mode, abi=abi)
                    self.check(outcomes, allowed + ["signal"] * (abi < 6))
                    self.assertTrue(unchanged)

    def test_allow_net_opens_ip_alone(self):
        outcomes, _ = self.attempt("--sandbox", "workdir", "--allow-net", abi=1)
        self.check(outcomes, ["own", "workdir", "net", "signal"])


class PromisesToAnOrdinaryUser(Promises):
    ordinary = True


@NEEDS_LANDLOCK
class Work(SandboxTest):
    def test_ordinary_work_runs(self):
        for abi in sorted({1, min(2, KERNEL_ABI), KERNEL_ABI}):
            with self.subTest(abi=abi):
                command = ORDINARY_WORK.replace("$1", f"abi{abi}")
                [seen] = self.inside([command], "--sandbox", "workdir", *FETCHED, abi=abi)
                self.assertEqual(seen, "script\n2020-01-02\nedited\nfirst\n1\n42\n124\n")

    def test_the_temporary_folder_is_private_shared_by_calls_and_removed(self):
        make = "cd $TMPDIR; mkdir -p a/b; echo kept > a/b/c; ln -s ~ home; chmod 500 a/b a"
        look = "cat $TMPDIR/a/b/c; stat -c %a $TMPDIR; touch $TMPDIR/../x 2>&-"
        _, seen = self.inside([make, look], "--sandbox", "read-only")
        self.assertEqual(seen, "Error: exit status 1\nkept\n700\n")
        self.assertEqual(os.listdir(self.env["TMPDIR"]), [])
        self.assertTrue((self.home / ".gitconfig").exists())

    def test_no_privilege_can_be_gained(self):
        [seen] = self.inside(["cat /proc/self/status"], "--sandbox", "workdir")
        status = dict(line.split(":\t") for line in seen.splitlines())
        self.assertEqual(status["NoNewPrivs"], "1")
        self.assertEqual(int(status["CapPrm"], 16) & ~(0x1F | 1 << 34), 0)


class WorkOfAnOrdinaryUser(Work):
    ordinary = True


@NEEDS_LANDLOCK
class Edges(SandboxTest):
    def test_allowed_paths_and_a_link_put_in_their_place(self):
        self.write("../shared/a", "")
        self.write("data/a", "")
        first, second = self.inside(
            [
                "echo x > ../shared/a && chmod 600 ../shared/a && rm -r data && ln -s .. data",
                "cat data/.gitconfig; chmod 600 data/.gitconfig",
            ],
            "--sandbox",
            "workdir",
            "--allow-write",
            "../shared",
            "--allow-write",
            "data",
        )
        self.assertEqual(first, "(no output)")
        self.assertRegex(second, "Permission denied\n.*not permitted")

    def test_dev_null_can_be_touched_and_no_more(self):
        """A file of the test's stands in its place, in a mount namespace."""
        null = self.write("../null", "")
        wrapper = ("unshare", "-rm", "sh", "-c", 'mount --bind "$0" /dev/null && exec "$@"', null)
        if not can_unshare(*wrapper, "true"):
            self.skipTest("this user cannot mount")
        null.chmod(0o666)
        os.utime(null, (1, 1))
        changes = ("touch", "touch -d @2", "chmod 600", "chown 0")
        calls = [shell(f"{change} /dev/null") for change in changes]
        touched, *others = self.results(calls, "--sandbox", "read-only", wrapper=wrapper)
        self.assertEqual(touched, "(no output)")
        self.assertEqual(["not permitted" in seen for seen in others], [True] * 3, others)
        self.assertGreater(null.stat().st_mtime, 2)
        self.assertEqual(null.stat().st_mode & 0o777, 0o666)

    @NEEDS_FULL_BUILD
    def test_a_command_tool_is_bound_but_may_run_itself(self):
        self.write("../tools/run", "#!/bin/sh\necho ran; cat ~/.gitconfig\n").chmod(0o755)
        tool = self.write("../tools/t.json", {"name": "t", "description": "", "command": ["./run"]})
        [seen] = self.results([call("t")], "--sandbox", "workdir", "--tool", tool)
        self.assertRegex(seen, "\nran\n.*Permission denied")

    @NEEDS_FULL_BUILD
    def test_the_web_tools_need_allow_net(self):
        page = self.listen([say("Unused.")])
        options = ("--sandbox", "read-only", "--tools", "fetch_url", "--allow-private")
        [seen] = self.results([call("fetch_url", url=page.origin)], *options)
        self.assertIn("--allow-net", seen)

    def test_the_temporary_folder_goes_even_if_crew_is_killed(self):
        self.serve(shell("touch $TMPDIR/x; echo $$ > pid; sleep 300"))
        crew = self.start("--sandbox", "workdir", "--", "", "Go.")
        self.pids_in("pid")
        self.assertEqual(len(os.listdir(self.env["TMPDIR"])), 1)
        crew.send_signal(signal.SIGKILL)
        wait_for(lambda: not os.listdir(self.env["TMPDIR"]), "its removal")

    @unittest.skipIf(platform.machine() != "x86_64", "written for x86-64")
    def test_another_abi_is_killed(self):
        self.write("i.c", 'int main(void) { __asm__("int $0x80" :: "a"(20)); return 0; }')
        [seen] = self.inside(["ulimit -c 0; cc i.c && exec ./a.out"], "--sandbox", "workdir")
        self.assertRegex(seen, f"killed by signal ({signal.SIGSYS:d}|{signal.SIGSEGV:d})$")


class Refusal(ToolTest):
    def test_without_landlock_nothing_starts(self):
        self.serve(say("Unused."))
        self.failed_turn("config", "Landlock", "--sandbox", "workdir", env={"CREW_LANDLOCK_ABI": 0})
        self.assertEqual(self.requests, [])
