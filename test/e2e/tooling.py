"""What the tests of tools share: whole turns of calls, other users, and watching processes."""

import os
import shutil
import subprocess
import unittest
from pathlib import Path

from harness import CREW, HUNG_S, SANITIZED, CrewTest, can_unshare, say, wait_for

FILE_TOOLS = ("--tools", "read_file,write_file,edit_file,list_directory,search_files")
NOBODY = 65534
ROOT_ONLY = unittest.skipIf(os.geteuid(), "needs root")


def together(*replies):
    return {"call": [one for reply in replies for one in reply["call"]]}


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class ToolTest(CrewTest):
    def setUp(self):
        super().setUp()
        self.identity = {}  # Popen's arguments for the user that runs crew.
        self.program = {}

    def become_ordinary(self):
        """If we are root, gives the home to nobody, who runs crew from then on."""
        if os.geteuid() == 0:
            self.program = {"executable": shutil.copy(CREW, self.home / "crew")}
            self.identity = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
            self.env["PATH"] = "/usr/local/bin:/usr/bin:/bin"
            for path in [self.home, *self.home.rglob("*")]:
                os.lchown(path, NOBODY, NOBODY)

    def results(self, replies, *options, **more):
        """Takes one turn in which the model sends these replies, and gives all the results."""
        self.serve(*replies, say("Done."))
        self.turn("--no-save", "--max-iter", 99, *options, **self.identity | self.program | more)
        return self.requests[-1].said("result")

    def in_empty_root(self, replies, *options):
        """The same, where the working folder is the root, and holds no /proc, /dev or /tmp."""
        if SANITIZED:
            self.skipTest("the sanitized binary is not static")
        shutil.copy(CREW, self.work / "crew")
        chroot = [shutil.which("chroot", path="/usr/sbin:/usr/bin:/sbin:/bin") or "chroot"]
        if os.geteuid():
            chroot = ["unshare", "--map-root-user", *chroot]
        if not can_unshare(*chroot, "/", "true"):
            self.skipTest("this user cannot change root")
        self.serve(*replies, say("Done."))
        argv = [*chroot, self.work, "/crew", "--no-save", *options, "--", "", "Go."]
        done = subprocess.run(argv, env=self.env, capture_output=True, timeout=HUNG_S)
        self.assertEqual(done.returncode, 0, done)
        return self.requests[-1].said("result")

    def pids_in(self, name):
        """Waits for a command to write a line of process ids."""
        path = self.work / name
        wait_for(lambda: path.exists() and path.read_text().endswith("\n"), name)
        return [int(pid) for pid in path.read_text().split()]
