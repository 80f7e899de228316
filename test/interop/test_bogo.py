"""BoGo, BoringSSL's protocol suite, against our TLS 1.3 client (test/probe/bogo_shim.c).

Every case for a client over TCP is either run, and must pass, or has a reason in bogo_plan.py.
"""

import hashlib
import json
import os
import shutil
import subprocess
import unittest
from collections import Counter
from pathlib import Path

import bogo_plan
import boringssl
import programs
from harness import PROBES
from pki import AUTHORITY, Cert, Pki

HOOK = Path(__file__).with_name("bogo_hook.go")
NAMES = "subjectAltName=IP:127.0.0.1,DNS:example.com"


def build_runner():
    folder = boringssl.source() / "ssl/test/runner"
    runner = folder / f"runner-{hashlib.sha256(HOOK.read_bytes()).hexdigest()[:12]}"
    if not runner.exists():
        go = shutil.which("go") or programs.go()
        main = folder / "runner.go"
        main.write_text(
            main.read_text().replace("\tcheckTests()\n", "\tcheckTests(); adaptCases()\n")
        )
        shutil.copy(HOOK, folder)
        command = [go, "test", "-vet=off", "-c", "-o", runner]
        subprocess.run(command, cwd=folder, env=os.environ | {"CGO_ENABLED": "0"}, check=True)
    return runner


class Bogo(unittest.TestCase):
    def setUp(self):
        """The suite's certificates have expired and name no host, so its keys get new ones."""
        with programs.locked("bogo"):
            self.runner = build_runner()
        pki = Pki(self.addCleanup)
        self.folder, self.root = pki.folder, pki.issue("BoGo Root", None, AUTHORITY)
        for path in self.runner.parent.glob("*.pem"):
            shutil.copy(path, self.folder)
        for path in self.folder.glob("*cert.pem"):
            key = Cert(path, path.with_name(path.name.replace("cert", "key")))
            chain = [pki.issue("leaf", self.root, NAMES, key=key)]
            path.write_text(pki.bundle(*chain, *[self.root] * ("chain" in path.name)).read_text())

    def bogo(self, *options):
        shim = [
            "-shim-path",
            PROBES / "bogo_shim",
            "-shim-extra-flags",
            f"-ca-file;{self.root.pem}",
        ]
        command = [self.runner, *shim, "-pipe", *options]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)

    def test_the_client(self):
        cases = json.loads(self.bogo().stdout)
        reasons = {case["Name"]: bogo_plan.why_not(case) for case in cases}
        plan = {c["Name"]: bogo_plan.expect(c) for c in cases if not reasons[c["Name"]]}
        self.assertEqual(bogo_plan.unused(cases), [])
        (self.folder / "plan.json").write_text(json.dumps(plan))

        done = self.bogo()
        lines = done.stdout.splitlines()
        passed = {line[8:-1] for line in lines if line.startswith("PASSED (")}
        print(f"BoGo: {len(cases)} cases for a client, {len(plan)} run, {len(passed)} passed")
        print(f"{sum(bool(e['Alert']) for e in plan.values()):6} of them with an alert of our own")
        for reason, count in Counter(filter(None, reasons.values())).most_common():
            print(f"{count:6} excluded: {reason}")
        report = "\n".join(line for line in lines if line and not line.startswith("PASSED"))
        self.assertTrue(passed == set(plan) and done.returncode == 0, report + done.stderr)
