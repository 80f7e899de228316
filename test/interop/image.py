"""Runs a test's `crew` in the scratch image under bubblewrap, as a container engine would."""

import json
import os
import shutil
import signal
import subprocess
import sys

import programs  # First: it puts test/e2e on the path.
from serving import TOKEN, ServeTest

sys.path.append(str(programs.ROOT / "packaging"))

import dist  # noqa: E402


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


class ImageTest(ServeTest):
    """`start`, `crew`, `turn` and `start_server` run the image: read-only, as PID 1, not as root.

    `self.work` is its /work, so name files by relative paths. It can write only to /sessions,
    which is `self.sessions`. It shares this machine's loopback.
    """

    def archive(self):
        """What `make dist` writes around the binary under test, without the other processors'."""
        (machine,) = (m for m in dist.MACHINES if m.name == os.uname().machine)
        path = self.home / "image.tar"
        with open(programs.CREW, "rb") as binary:
            path.write_bytes(dist.image(dist.Release("0", 0), machine, binary.read()))
        return path

    def unpack(self, form):
        """Reads the archive in this one of its forms, and gives the root and the settings."""
        layout, bundle = f"{self.home}/{form}-layout:crew", self.home / f"{form}-bundle"
        source = f"{form}:{self.archive()}"
        output_of("skopeo", "--insecure-policy", "copy", source, f"oci:{layout}")
        output_of("umoci", "unpack", "--rootless", "--image", layout, bundle)
        described = json.loads(output_of("skopeo", "inspect", "--config", f"oci:{layout}"))
        return bundle / "rootfs", described["config"]

    def setUp(self):
        super().setUp()
        programs.need("bwrap", "ps", "skopeo", "umoci")
        self.root, self.config = self.unpack("oci-archive")
        self.sessions = self.home / "volume"
        self.sessions.mkdir()
        self.launcher = lambda _: self.command()

    def command(self):
        """What starts the image, for a client that starts its own server. Arguments follow it."""
        user, group = self.config["User"].split(":")
        jail = [shutil.which("bwrap"), "--unshare-all", "--share-net", "--as-pid-1"]
        jail += ["--die-with-parent", "--uid", user, "--gid", group, "--cap-drop", "ALL"]
        jail += ["--ro-bind", self.root, "/", "--ro-bind", self.work, "/work"]
        jail += ["--bind", self.sessions, "/sessions", "--chdir", self.config["WorkingDir"]]
        jail += ["--unsetenv", "HOME", "--unsetenv", "PATH"]
        for setting in self.config["Env"]:
            jail += ["--setenv", *setting.split("=")]
        return [*map(str, jail), *self.config["Entrypoint"]]

    def start_server(self, *options, **more):
        """Sets `self.url`. Call `serve` first, for the route."""
        super().start_server(*options, "--token-file", "token", **more)

    def stop_server(self, server=None):
        """bubblewrap passes no signal on."""
        server = server or self.server
        os.kill(int(output_of("ps", "-o", "pid=", "--ppid", str(server.pid))), signal.SIGTERM)
        outcome = self.finish(server)
        self.assertNotIn(TOKEN, outcome.stdout + outcome.stderr)
        return outcome
