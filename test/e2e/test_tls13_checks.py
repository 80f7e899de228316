"""Each check of our TLS 1.3, against a server that gets past every other."""

import contextlib
import json
import threading

import tls13_server as tls
from harness import HUNG_S, KEY, MODEL
from pki import AUTHORITY, LOOPBACK, Cert, Pki
from tls13_server import Honest
from wire import WireTest, ok

UNEXPECTED_MESSAGE, BAD_RECORD_MAC, BAD_CERTIFICATE = 10, 20, 42
ILLEGAL_PARAMETER, DECRYPT_ERROR = 47, 51


def flipped(data, place):
    changed = bytearray(data)
    changed[place] ^= 1
    return bytes(changed)


class ChecksTest(WireTest):
    @classmethod
    def setUpClass(cls):
        cls.pki = Pki(cls.addClassCleanup)
        cls.root = cls.pki.issue("Test Root", None, AUTHORITY)
        cls.leaf = cls.pki.issue("leaf", cls.root, LOOPBACK)

    @contextlib.contextmanager
    def serving(self, script):
        """Gives a URL, and afterwards waits for the script to finish."""
        finished = threading.Event()

        def play(peer):
            try:
                script(peer)
            finally:
                finished.set()

        yield self.server(play).url.replace("http:", "https:")
        self.assertTrue(finished.wait(HUNG_S))

    def visit(self, script):
        with self.serving(script) as url:
            return self.fetch_all("--tls", "1.3", "--ca-file", self.root.pem, url)[0]

    def assert_answered(self, script):
        result = self.visit(script)
        self.assertEqual((result.get("body"), script.alert), ("hi", 0), result)

    def assert_stopped(self, script, words, alert):
        result = self.visit(script)
        self.assertEqual((result.get("error"), script.alert), ("tls", alert), result)
        self.assertIn(words, result["text"])

    def assert_refused(self, script, words, alert):
        self.assert_stopped(script, words, alert)
        self.assertEqual(script.request, b"")


class Signature(ChecksTest):
    def test_it_must_be_by_the_key_of_the_certificate(self):
        for scheme, kind in ("ecdsa", "p256"), ("pss", "rsa"):
            with self.subTest(scheme):
                own, other = (self.pki.issue(n, self.root, LOOPBACK, key=kind) for n in "ab")
                self.assert_answered(Honest(own, scheme))
                thief = Honest(Cert(own.pem, other.key), scheme)
                self.assert_refused(thief, "did not prove", DECRYPT_ERROR)

    def test_it_must_be_for_this_handshake(self):
        class Replaying(Honest):
            def signed_text(self):
                return flipped(super().signed_text(), -1)

        self.assert_refused(Replaying(self.leaf), "did not prove", DECRYPT_ERROR)

    def test_it_must_fit_the_key_and_the_version(self):
        rsa = self.pki.issue("rsa", self.root, LOOPBACK, key="rsa")
        p384 = self.pki.issue("p384", self.root, LOOPBACK, key="p384")
        for script in Honest(rsa, "pkcs1"), Honest(p384, "ecdsa"):
            self.assert_refused(script, "not offered for its key", ILLEGAL_PARAMETER)

    def test_no_proof_can_be_left_out(self):
        for steps in ["certificate_verify"], ["certificate", "certificate_verify"]:
            script = Honest(self.leaf)
            for step in steps:
                setattr(script, step, bytes)
            self.assert_refused(script, "out of turn", UNEXPECTED_MESSAGE)


class Finished(ChecksTest):
    def test_all_of_it_must_be_right(self):
        class Spoiling(Honest):
            def finished(self):
                return self.message(tls.FINISHED, self.spoil(self.verify_data(self.writing)))

        for spoil in lambda b: flipped(b, 0), lambda b: flipped(b, -1), lambda b: b[:-1]:
            script = Spoiling(self.leaf, suite="AES-256-GCM")
            script.spoil = spoil
            self.assert_refused(script, "handshake was altered", DECRYPT_ERROR)

    def test_data_cannot_come_before_it(self):
        class Hasty(Honest):
            def flight(self):
                return self.reply() + super().flight()

        self.assert_refused(Hasty(self.leaf), "out of turn", UNEXPECTED_MESSAGE)


class Tag(ChecksTest):
    def assert_tag_is_checked(self, suite):
        class InHandshake(Honest):
            def flight(self):
                return flipped(super().flight(), -16)

        class InReply(Honest):
            def reply(self):
                return flipped(super().reply(), -1)

        class OfAlteredText(Honest):
            def reply(self):
                return flipped(super().reply(), -18)

        self.assert_answered(Honest(self.leaf, suite=suite))
        for liar in InHandshake, InReply, OfAlteredText:
            self.assert_stopped(liar(self.leaf, suite=suite), "data was altered", BAD_RECORD_MAC)

    def test_aes_128(self):
        self.assert_tag_is_checked("AES-128-GCM")

    def test_aes_256(self):
        self.assert_tag_is_checked("AES-256-GCM")

    def test_chacha20(self):
        self.assert_tag_is_checked("ChaCha20-Poly1305")

    def test_a_record_in_the_clear_is_not_believed(self):
        class Bare(Honest):
            def reply(self):
                return b"\x15\3\3\0\2\1\0"  # close_notify

        self.assert_stopped(Bare(self.leaf), "unencrypted", UNEXPECTED_MESSAGE)


class Certificate(ChecksTest):
    def assert_distrusted(self, words, issuer, *extensions):
        leaf = self.pki.issue("leaf", issuer, *extensions)
        self.assert_refused(Honest(leaf), words, BAD_CERTIFICATE)

    def test_the_chain_must_end_at_a_trusted_root(self):
        self.assert_distrusted("unknown issuer", self.pki.issue("Other", None, AUTHORITY), LOOPBACK)

    def test_the_chain_must_be_signed_by_that_root(self):
        namesake = self.pki.issue("Test Root", None, AUTHORITY)
        self.assert_distrusted("false signature", namesake, LOOPBACK)

    def test_the_name_must_be_the_host(self):
        self.assert_distrusted("wrong name", self.root, "subjectAltName=DNS:other.test")

    def test_the_key_must_be_one_that_may_sign(self):
        self.assert_distrusted("does not let it sign", self.root, LOOPBACK, "keyUsage=keyAgreement")


class Extensions(ChecksTest):
    """One that belongs in another message is refused; one that we do not know is passed over."""

    def assert_only_a_misplaced_one_stops(self, script, assert_stopped):
        misplaced, unknown = script(self.leaf), script(self.leaf)
        misplaced.extension = tls.coded(tls.KEY_SHARE, b"")
        unknown.extension = tls.coded(0xFAFA, b"")
        assert_stopped(misplaced, "in the wrong message", ILLEGAL_PARAMETER)
        self.assert_answered(unknown)

    def test_in_a_ticket(self):
        class Ticketing(Honest):
            def reply(self):
                body = bytes(9) + tls.vector(2, b"t") + tls.vector(2, self.extension)
                return self.record(tls.HANDSHAKE, self.message(4, body)) + super().reply()

        self.assert_only_a_misplaced_one_stops(Ticketing, self.assert_stopped)

    def test_in_a_request_for_a_certificate(self):
        class Asking(Honest):
            def encrypted_extensions(self):
                wanted = tls.coded(13, tls.vector(2, b"\4\3")) + self.extension
                return super().encrypted_extensions() + self.message(
                    13, b"\0" + tls.vector(2, wanted)
                )

            def hear_client(self):
                self.transcript += self.receive()  # Its empty chain.
                super().hear_client()

        self.assert_only_a_misplaced_one_stops(Asking, self.assert_refused)


class Secret(ChecksTest):
    def test_a_share_that_makes_it_zero_is_refused(self):
        order_8 = bytes.fromhex("e0eb7a7c3b41b8ae1656e3faf19fc46ada098deb9c32b1fd866205165f49b800")
        small = [n.to_bytes(32, "little") for n in (0, 1, 2**255 - 20, 2**255 - 19, 2**255)]
        for point in *small, order_8:
            with self.subTest(point.hex()):
                script = Honest(self.leaf)
                script.exchange = lambda theirs, point=point: (point, bytes(32))
                self.assert_refused(script, "key share that is not valid", ILLEGAL_PARAMETER)


class Farewell(ChecksTest):
    def test_a_turn_ends_its_connection_with_an_alert(self):
        completion = {"choices": [{"message": {"content": "Hi."}, "finish_reason": "stop"}]}
        script = Honest(self.leaf)
        script.reply = lambda: script.record(tls.DATA, ok(json.dumps(completion).encode()))
        with self.serving(script) as url:
            self.env |= {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": KEY, "OPENAI_MODEL": MODEL}
            envelope = self.turn("--tls", "1.3", "--ca-file", self.root.pem)
        self.assertEqual((envelope["result"], script.alert), ("Hi.", 0))
