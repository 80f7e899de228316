"""What `make install` and `make dist` give, each taken as far as a turn."""

import json
import os
import re
import shutil
import subprocess
import tarfile
import time

import programs  # First: it puts test/e2e on the path.
from hardening import PROBES, Elf, HardeningTest
from harness import CrewTest, say, shell, wait_for
from image import ImageTest
from pki import AUTHORITY, LOOPBACK, Pki
from serving import chat

ROOT, DIST = programs.ROOT, programs.ROOT / "build/dist"
MACHINES = {"x86_64": "x86_64", "aarch64": "aarch64", "armv7": "arm", "riscv64": "riscv64"}
ZIG_TARGETS = {
    "x86_64": "x86_64-linux-musl",
    "aarch64": "aarch64-linux-musl",
    "armv7": "arm-linux-musleabihf",
    "riscv64": "riscv64-linux-musl",
}
DEBIAN = {"x86_64": "amd64", "aarch64": "arm64", "armv7": "armhf", "riscv64": "riscv64"}
NATIVE = os.uname().machine
STARTED = time.time()


def run(*command, cwd=ROOT, env=os.environ):
    """Without the flags of the make that runs these tests."""
    env = {name: value for name, value in env.items() if name != "MAKEFLAGS"}
    done = subprocess.run(
        command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.returncode == 0, f"{command} gave {done.returncode}\n{done.stdout}{done.stderr}"
    return done.stdout


def make_dist():
    """Once for all the classes of a run, each of which has a process of its own."""
    sums = DIST / "SHA256SUMS"
    with programs.locked("dist"):
        is_new = sums.exists() and sums.stat().st_mtime > STARTED
        if not is_new and not os.environ.get("CREW_KEEP_DIST"):
            run("make", "dist")


def released(pattern):
    (path,) = DIST.glob(pattern)
    return path


def binaries():
    """Both builds for each processor, with its emulator."""
    for machine, emulator in MACHINES.items():
        for pattern in (f"*-linux-{machine}", f"crew-engine-*-{machine}"):
            yield machine, emulator, released(pattern)


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


class Shipped(CrewTest):
    def serve_https(self, *script):
        pki = Pki(self.addCleanup)
        root = pki.issue("Root", None, AUTHORITY)
        proxy = f"proxy_pass {self.serve(*script).origin};"
        (origin,) = pki.nginx(pki.site(pki.issue("localhost", root, LOOPBACK), reply=proxy))
        self.env["OPENAI_BASE_URL"] = f"{origin}/v1"
        self.env["SSL_CERT_FILE"] = str(root.pem)

    def assert_turn(self, *command):
        self.serve_https(say("Hello, Mira."))
        out = run(*command, "--", "", "My name is Mira", cwd=self.work, env=self.env)
        self.assertEqual(json.loads(out)["result"], "Hello, Mira.")

    def assert_units_can_start(self, root):
        """systemd must understand each line, and find each program in this root."""
        if not shutil.which("systemd-analyze"):
            with self.subTest("the units"):  # The rest of the test goes on.
                self.skipTest("systemd is not installed")
            return
        units = root / "etc/systemd/system"
        units.mkdir(parents=True)
        names = [shutil.copy(unit, units) for unit in ROOT.glob("packaging/crew-*")]
        for target in ("sysinit", "basic", "network-online"):
            (units / f"{target}.target").write_text("[Unit]\nDefaultDependencies=no\n")
        command = ["systemd-analyze", "verify", f"--root={root}", *names]
        done = subprocess.run(command, capture_output=True, text=True)
        self.assertEqual((done.returncode, done.stderr), (0, ""))

    def clone(self):
        run("git", "clone", "--quiet", ROOT, self.home / "clone")
        return self.home / "clone"


class Install(Shipped):
    def test_clone_install_turn_uninstall(self):
        clone, prefix = self.clone(), self.home / "a prefix"
        run("make", "-j2", "install", f"PREFIX={prefix}", cwd=clone)
        self.assert_turn(prefix / "bin/crew")
        self.assertIn("share/man/man1/crew.1", files_in(prefix))

        run("make", "install", f"DESTDIR={self.home}/stage", cwd=clone)
        self.assertEqual(files_in(self.home / "stage/usr/local"), files_in(prefix))
        self.assert_units_can_start(self.home / "stage")
        run("make", "uninstall", f"PREFIX={prefix}", cwd=clone)
        self.assertEqual(files_in(prefix), [])


class Release(Shipped, HardeningTest):
    @classmethod
    def setUpClass(cls):
        programs.need("bwrap", *(f"qemu-{name}" for name in MACHINES.values()))
        make_dist()

    def test_the_checksums_cover_every_file(self):
        checked = re.findall("(.*): OK", run("sha256sum", "--check", "SHA256SUMS", cwd=DIST))
        self.assertEqual(sorted([*checked, "SHA256SUMS"]), files_in(DIST))

    def test_each_binary_is_static_and_takes_an_https_turn(self):
        for _, emulator, binary in binaries():
            with self.subTest(binary.name):
                headers = run("readelf", "--program-headers", binary)
                self.assertIn("file type is DYN", headers)
                self.assertNotIn("INTERP", headers)
                self.assert_turn(shutil.which(f"qemu-{emulator}"), binary)

    def test_each_binary_is_hardened(self):
        for machine, emulator, binary in binaries():
            with self.subTest(binary.name):
                elf = Elf(binary)
                self.assertEqual(elf.machine, machine)
                self.assert_static_pie(elf)
                self.assert_only_code_is_executable(elf)
                self.assert_relro_takes_effect(binary, shutil.which(f"qemu-{emulator}"))
                if machine in PROBES:
                    self.assert_stack_probes(machine, elf.code_at_its_addresses)

    def test_the_rules_harden_our_code_and_bearssl_for_each_processor(self):
        zig = ROOT / "build/zig/zig"
        for machine, target in ZIG_TARGETS.items():
            with self.subTest(machine):
                tools = (f"CC={zig} cc -target {target}", f"AR={zig} ar", "MUSL=")
                self.assert_rules_harden(machine, *tools)

    def test_each_deb_holds_its_processors_binary(self):
        for machine, architecture in DEBIAN.items():
            deb, root = released(f"*_{architecture}.deb"), self.home / machine
            self.assertEqual(run("dpkg-deb", "--field", deb, "Architecture").strip(), architecture)
            run("dpkg-deb", "--extract", deb, root)
            run("cmp", root / "usr/bin/crew", released(f"*-linux-{machine}"))

    def test_the_deb_installs_and_leaves(self):
        root = self.home / "root"
        (root / "var/lib/dpkg").mkdir(parents=True)
        dpkg = ("dpkg", f"--root={root}", f"--log={os.devnull}", "--force-not-root")
        architecture = run("dpkg", "--print-architecture").strip()
        run(*dpkg, "--install", released(f"*_{architecture}.deb"))
        self.assert_turn(root / "usr/bin/crew")
        self.assertIn("share/man/man1/crew.1.gz", files_in(root / "usr"))
        self.assert_units_can_start(root)
        run(*dpkg, "--purge", "crew")
        self.assertFalse((root / "usr").exists())

    def test_containerd_knows_each_image_by_the_name_that_kubernetes_asks_for(self):
        programs.need("containerd", "ctr")
        socket = self.home / "socket"
        plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]
        config = self.write("config.toml", f"version = 2\ndisabled_plugins = {json.dumps(plugins)}")
        jail = ["bwrap", "--unshare-all", "--die-with-parent", "--uid", "0", "--gid", "0"]
        jail += ["--ro-bind", "/", "/", "--dev", "/dev", "--bind", self.home, self.home]
        places = ["--root", self.home / "root", "--state", self.home / "state"]
        command = [*jail, "containerd", "--config", config, "--address", socket, *places]
        daemon = subprocess.Popen(command, stderr=subprocess.DEVNULL, start_new_session=True)
        self.addCleanup(self.end, daemon)
        wait_for(socket.exists, "containerd")
        version = run(released(f"*-linux-{NATIVE}"), "version").split()[1]
        for machine in MACHINES:
            images = ("ctr", "--address", socket, "--namespace", machine, "images")
            archive = released(f"*-{machine}.oci.tar")
            run(*images, "import", "--all-platforms", "--no-unpack", archive)
            self.assertEqual(run(*images, "list", "--quiet"), f"docker.io/library/crew:{version}\n")

    def test_the_source_tarball_builds_with_no_network(self):
        with tarfile.open(released("*.tar.gz")) as archive:
            top = self.home / archive.getnames()[0]
        run("tar", "-xzf", released("*.tar.gz"), "-C", self.home)
        run("bwrap", "--dev-bind", "/", "/", "--unshare-net", "make", "-j2", cwd=top)
        self.assert_turn(top / "crew")

    def test_a_build_in_another_folder_has_the_same_bytes(self):
        """From the released sources and roots, which may be ahead of the last commit."""
        other = self.clone()
        run("tar", "-xzf", released("*.tar.gz"), "--strip-components=1", "-C", other)
        (other / "build/deps").mkdir(parents=True)
        (other / "vendor/roots").rename(other / "build/deps/roots")
        shutil.rmtree(other / "vendor")
        run("git", "add", "--all", cwd=other)
        with tarfile.open(released("*.tar.gz")) as archive:
            date = {"SOURCE_DATE_EPOCH": str(archive.next().mtime)}
        run("make", "dist", f"ZIG={ROOT}/build/zig/zig", cwd=other, env=os.environ | date)
        sums = (other / "build/dist/SHA256SUMS").read_text()
        self.assertEqual(sums, (DIST / "SHA256SUMS").read_text())


class ReleasedImage(Shipped, ImageTest):
    def archive(self):
        make_dist()
        return released(f"*-{NATIVE}.oci.tar")

    def test_both_forms_hold_the_binary_and_its_licences(self):
        """They are read, and their digests checked, by programs that are not ours."""
        for root, config in (self.root, self.config), self.unpack("docker-archive"):
            self.assertEqual(files_in(root), ["LICENSE", "NOTICE", "crew"])
            self.assertEqual(config["User"], "65532:65532")

    def test_a_turn_read_only_as_pid_1_and_not_as_root(self):
        self.serve_https(shell("id"), say("I have no shell."))
        shutil.copy(self.env.pop("SSL_CERT_FILE"), self.work / "ca.pem")
        envelope = self.turn("--ca-file", "ca.pem", session="s", env={"CREW_API": None})
        self.assertEqual(envelope["result"], "I have no shell.")
        self.assertIn("no shell", self.requests[-1].said("result")[0])
        self.assertEqual(files_in(self.sessions), ["s.calls", "s.json"])

    def test_it_serves(self):
        self.serve(say("Hello."))
        self.start_server()
        self.assertEqual(self.post(chat(stream=True)).content, "Hello.")


class ManyMachines(CrewTest):
    def test_gnu_parallel_gives_each_row_to_one_shard(self):
        programs.need("parallel")
        self.serve(lambda request: say(re.search(r"row-\d+", request.text)[0]))
        self.assertEqual(self.crew("new", "hello").status, 0)
        self.write("rows.jsonl", "".join(f'{{"message": "row-{n}"}}\n' for n in range(1, 21)))
        job = f"{programs.CREW} run hello --each rows.jsonl --shard {{}}/4"
        env = self.env | {"PATH": os.environ["PATH"]}
        out = run("parallel", job, ":::", *"0123", cwd=self.work, env=env)
        rows = sorted((row["row"], row["result"]) for row in map(json.loads, out.splitlines()))
        self.assertEqual(rows, [(n, f"row-{n}") for n in range(1, 21)])
