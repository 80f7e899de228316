"""Project Wycheproof's vectors, on the signatures and key exchanges of our TLS 1.3."""

import json
import subprocess
import unittest

import boringssl  # First: it puts test/e2e on the path.
from harness import PROBES

PSS = {"SHA-256": (0x804, 32), "SHA-384": (0x805, 48), "SHA-512": (0x806, 64)}
# TLS's number for each, its scheme, that scheme's hash, and the bytes in a private key.
CURVES = {
    "secp256r1": (23, 0x403, "sha256", 32),
    "secp384r1": (24, 0x503, "sha384", 48),
    "secp521r1": (25, 0x603, "sha512", 66),
}


def vectors(pattern):
    for path in sorted((boringssl.source() / "third_party/wycheproof_testvectors").glob(pattern)):
        for group in json.loads(path.read_text())["testGroups"]:
            for test in group["tests"]:
                yield group | test | {"name": f"{path.stem} {test['tcId']} {test['comment']}"}


class Wycheproof(unittest.TestCase):
    def check(self, cases, accepted, refused):
        """Each case is a vector, a line for the probe, and the answers that are right."""
        lines = "".join(f"{line}\n" for _, line, _ in cases)
        answers = subprocess.check_output([PROBES / "tls_vectors"], input=lines, text=True).split()
        pairs = zip(cases, answers, strict=True)
        self.assertEqual([v["name"] for (v, _, right), got in pairs if got not in right], [])
        self.assertEqual((len(answers), answers.count("invalid")), (accepted + refused, refused))

    def test_rsa_pss(self):
        """TLS wants one hash throughout and a salt of its size. Other forms must be refused."""
        cases = []
        for v in vectors("rsa_pss_*.json"):
            if v["sha"] not in PSS:
                continue
            scheme, salt = PSS[v["sha"]]
            ours = v["mgfSha"] == v["sha"] and v["sLen"] == salt
            if ours or v["result"] == "valid":
                key = f"{v['n'].removeprefix('00')} {v['e']}"
                line = f"verify {scheme:x} 0 {key} {v['msg']} {v['sig']}"
                cases.append((v, line, ["valid" if ours and v["result"] == "valid" else "invalid"]))
        self.check(cases, accepted=192, refused=400)

    def test_ecdsa(self):
        """BearSSL takes a true signature in some encodings that are BER and not DER."""
        cases = []
        for curve, (number, scheme, digest, _) in CURVES.items():
            for v in vectors(f"ecdsa_{curve}_{digest}_test.json"):
                key = v["key"]["uncompressed"]
                line = f"verify {scheme:x} {number:x} {key} 00 {v['msg']} {v['sig']}"
                either = v["result"] == "acceptable" or "BER" in v["flags"]
                cases.append((v, line, ["valid", "invalid"] if either else [v["result"]]))
        self.check(cases, accepted=531, refused=711)

    def test_x25519(self):
        cases = []
        for v in vectors("x25519_test.json"):
            right = v["shared"] if int(v["shared"], 16) else "invalid"
            cases.append((v, f"agree 1d {v['private']} {v['public']}", [right]))
        self.check(cases, accepted=487, refused=31)

    def test_the_nist_curves(self):
        """Only compressed points are "acceptable", and TLS 1.3 has none."""
        cases = []
        for curve, (number, _, _, size) in CURVES.items():
            for v in vectors(f"ecdh_{curve}_ecpoint_test.json"):
                line = f"agree {number:x} {int(v['private'], 16):0{2 * size}x} {v['public']}"
                cases.append((v, line, [v["shared"] if v["result"] == "valid" else "invalid"]))
        self.check(cases, accepted=562, refused=73)
