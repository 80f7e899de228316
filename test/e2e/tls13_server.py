"""A TLS 1.3 server for one connection, with each step a method that a test can replace by a lie."""

import hashlib
import hmac
import struct
import subprocess
from dataclasses import dataclass
from ssl import PEM_cert_to_DER_cert

from pki import program
from tls13_ciphers import AesGcm, ChaCha20Poly1305, x25519, xor
from wire import ok

CHANGE_CIPHER_SPEC, ALERT, HANDSHAKE, DATA = 20, 21, 22, 23
SERVER_HELLO, ENCRYPTED_EXTENSIONS, CERTIFICATE, CERTIFICATE_VERIFY, FINISHED = 2, 8, 11, 15, 20
SUPPORTED_VERSIONS, KEY_SHARE = 43, 51
X25519 = 29


@dataclass
class Suite:
    code: bytes
    digest: str
    cipher: type
    key_size: int


SUITES = {
    "AES-128-GCM": Suite(b"\x13\x01", "sha256", AesGcm, 16),
    "AES-256-GCM": Suite(b"\x13\x02", "sha384", AesGcm, 32),
    "ChaCha20-Poly1305": Suite(b"\x13\x03", "sha256", ChaCha20Poly1305, 32),
}
PSS = ["-sigopt", "rsa_padding_mode:pss", "-sigopt", "rsa_pss_saltlen:digest"]
# Each scheme's code, and what `openssl dgst` must be told.
SCHEMES = {
    "ecdsa": (b"\x04\x03", ["-sha256"]),
    "pss": (b"\x08\x04", ["-sha256", *PSS]),
    "pkcs1": (b"\x04\x01", ["-sha256"]),
}


def vector(width, content):
    return len(content).to_bytes(width, "big") + content


def take_vector(width, data):
    """Gives the vector's content, and what follows it."""
    end = width + int.from_bytes(data[:width], "big")
    return data[width:end], data[end:]


def by_code(data):
    """A list of extensions or of key shares."""
    found, rest = {}, take_vector(2, data)[0]
    while rest:
        code = int.from_bytes(rest[:2], "big")
        found[code], rest = take_vector(2, rest[2:])
    return found


def coded(code, content):
    return struct.pack(">H", code) + vector(2, content)


def expand(suite, secret, label, context=b"", size=None):
    size = size or len(secret)
    info = struct.pack(">H", size) + vector(1, b"tls13 " + label) + vector(1, context)
    return hmac.digest(secret, info + b"\1", suite.digest)[:size]


class Keys:
    """For one direction."""

    def __init__(self, suite, secret):
        self.secret, self.count = secret, 0
        self.cipher = suite.cipher(expand(suite, secret, b"key", size=suite.key_size))
        self.iv = expand(suite, secret, b"iv", size=12)

    def next_nonce(self):
        self.count += 1
        return xor(self.iv, (self.count - 1).to_bytes(12, "big"))

    def seal(self, inner):
        header, nonce = struct.pack(">BHH", DATA, 0x303, len(inner) + 16), self.next_nonce()
        sealed = xor(inner, self.cipher.stream(nonce, len(inner)))
        return header + sealed + self.cipher.tag(nonce, header, sealed)

    def open(self, header, body):
        sealed, nonce = body[:-16], self.next_nonce()
        assert body[-16:] == self.cipher.tag(nonce, header, sealed), "the client's tag is wrong"
        return xor(sealed, self.cipher.stream(nonce, len(sealed))).rstrip(b"\0")


class Ended(ConnectionError):
    """The client sent an alert, or hung up."""


class Honest:
    """A script for wire.Server. Afterwards `request` and `alert` hold what the client sent."""

    def __init__(self, leaf, scheme="ecdsa", suite="ChaCha20-Poly1305"):
        self.leaf, self.scheme, self.suite = leaf, scheme, SUITES[suite]
        self.transcript, self.request, self.alert = b"", b"", None
        self.reading = self.writing = None

    # --- Records

    def record(self, kind, content):
        if self.writing:
            return self.writing.seal(content + bytes([kind]))
        return struct.pack(">BH", kind, 0x303) + vector(2, content)

    def receive(self):
        header = self.peer.input.read(5)
        if len(header) < 5:
            raise Ended
        kind, content = header[0], self.peer.input.read(int.from_bytes(header[3:], "big"))
        if kind == CHANGE_CIPHER_SPEC:
            return self.receive()
        if kind == DATA:
            inner = self.reading.open(header, content)
            kind, content = inner[-1], inner[:-1]
        if kind == ALERT:
            self.alert = content[1]
            raise Ended
        return content

    def message(self, kind, body):
        message = bytes([kind]) + vector(3, body)
        self.transcript += message
        return message

    # --- The key schedule

    def hashed(self, data):
        return hashlib.new(self.suite.digest, data).digest()

    def advance(self, secret, material):
        salt = expand(self.suite, secret, b"derived", self.hashed(b""))
        return hmac.digest(salt, material, self.suite.digest)

    def keys(self, secret, label):
        return Keys(self.suite, expand(self.suite, secret, label, self.hashed(self.transcript)))

    def verify_data(self, keys):
        key = expand(self.suite, keys.secret, b"finished")
        return hmac.digest(key, self.hashed(self.transcript), self.suite.digest)

    # --- The steps

    def read_hello(self):
        """Gives the session's id and the client's X25519 share."""
        hello = self.receive()
        self.transcript += hello
        session, rest = take_vector(1, hello[38:])
        extensions = by_code(take_vector(1, take_vector(2, rest)[1])[1])
        return session, by_code(extensions[KEY_SHARE])[X25519]

    def exchange(self, theirs):
        """Gives our share and the shared secret."""
        secret = bytes(range(32))
        return x25519(secret, b"\x09"), x25519(secret, theirs)

    def server_hello(self, session, share):
        extensions = coded(SUPPORTED_VERSIONS, b"\3\4")
        extensions += coded(KEY_SHARE, coded(X25519, share))
        start = b"\3\3" + b"r" * 32 + vector(1, session) + self.suite.code + b"\0"
        return self.message(SERVER_HELLO, start + vector(2, extensions))

    def encrypted_extensions(self):
        return self.message(ENCRYPTED_EXTENSIONS, vector(2, b""))

    def certificate(self):
        entry = vector(3, PEM_cert_to_DER_cert(self.leaf.pem.read_text())) + vector(2, b"")
        return self.message(CERTIFICATE, vector(1, b"") + vector(3, entry))

    def signed_text(self):
        return b" " * 64 + b"TLS 1.3, server CertificateVerify\0" + self.hashed(self.transcript)

    def certificate_verify(self):
        code, options = SCHEMES[self.scheme]
        command = [program("openssl"), "dgst", "-sign", self.leaf.key, *options]
        signature = subprocess.check_output(command, input=self.signed_text())
        return self.message(CERTIFICATE_VERIFY, code + vector(2, signature))

    def finished(self):
        return self.message(FINISHED, self.verify_data(self.writing))

    def flight(self):
        steps = self.encrypted_extensions, self.certificate, self.certificate_verify, self.finished
        return self.record(HANDSHAKE, b"".join(step() for step in steps))

    def hear_client(self):
        assert self.receive()[4:] == self.verify_data(self.reading), "the client's Finished"

    def reply(self):
        return self.record(DATA, ok())

    def shake_hands(self):
        session, theirs = self.read_hello()
        ours, shared = self.exchange(theirs)
        hello = self.record(HANDSHAKE, self.server_hello(session, ours))
        zeros = bytes(len(self.hashed(b"")))
        secret = self.advance(hmac.digest(zeros, zeros, self.suite.digest), shared)
        self.writing = self.keys(secret, b"s hs traffic")
        self.reading = self.keys(secret, b"c hs traffic")
        self.peer.send(hello + self.flight())
        secret = self.advance(secret, zeros)
        for_data = self.keys(secret, b"s ap traffic"), self.keys(secret, b"c ap traffic")
        self.hear_client()
        self.writing, self.reading = for_data

    def __call__(self, peer):
        self.peer = peer
        self.shake_hands()
        while b"\r\n\r\n" not in self.request:
            self.request += self.receive()
        peer.send(self.reply())
        self.receive()
