"""json.c against Python's json module, on seeded random values and on damaged ones."""

import json
import random
import re
import subprocess
import unittest

from harness import HUNG_S, PROBES

CHARACTERS = (
    'ab z"\\/\b\f\n\r\t\x00\x1f\x7f\x80\x9fé\u2028\ud7ff\ue000\uffff\U00010000\U0010ffff{}[],:'
)
DAMAGE = [bytes([byte]) for byte in b'{}[],:"\\ \n\x0b01-+.eEtfnu\x80\xc0\xed\xf4\xff']
DAMAGE += [b"\\ud83d", b"\\udc00", b"\\u12", b"null", b"NaN", b"\xed\xa0\x80", b"\xef\xbb\xbf", b""]


def text(rng):
    return "".join(rng.choice(CHARACTERS) * rng.choice((1, 1, 9)) for _ in range(rng.randrange(6)))


def value(rng, depth=0):
    kind = rng.randrange(7 if depth < 4 else 5)
    if kind == 5:
        return [value(rng, depth + 1) for _ in range(rng.randrange(4))]
    if kind == 6:
        return {text(rng): value(rng, depth + 1) for _ in range(rng.randrange(4))}
    number = rng.uniform(-1, 1) * 10 ** rng.randrange(-30, 30)
    return [
        rng.choice((None, True, False)),
        rng.randrange(-(10**20), 10**20),
        number,
        text(rng),
        text(rng),
    ][kind]


def spelled(rng, item):
    return json.dumps(
        item, ensure_ascii=rng.random() < 0.5, indent=rng.choice((None, 1, "\t"))
    ).encode()


def probe(texts):
    stdin = b"".join(item + b"\0" for item in texts)
    fields = subprocess.run(
        [PROBES / "json"], input=stdin, capture_output=True, check=True, timeout=HUNG_S
    ).stdout.split(b"\0")
    return zip(texts, fields[0:-1:2], fields[1::2], strict=True)


def canonical(data):
    """As Python reads it, but with only RFC 8259's constants, and U+FFFD for lone surrogates."""
    item = json.loads(data.decode(), parse_constant=int, object_pairs_hook=list)
    return re.sub("[\ud800-\udfff]", "\ufffd", json.dumps(item, ensure_ascii=False))


class AgainstPython(unittest.TestCase):
    def test_writing_gives_pythons_bytes(self):
        rng = random.Random(1)
        for source, _, laid_out in probe([spelled(rng, value(rng)) for _ in range(3000)]):
            self.assertEqual(laid_out.decode(), json.dumps(json.loads(source), indent=2), source)

    def test_reading_takes_just_what_python_takes(self):
        rng, taken = random.Random(2), 0
        texts = [b'{"a"}', b"[1 2]", b"[tru]", b"{}{}", b" ", b"01"]
        for _ in range(12000):
            source = spelled(rng, value(rng, 2))
            at = rng.randrange(len(source) + 1)
            texts.append(source[:at] + rng.choice(DAMAGE) + source[at + rng.randrange(2) :])
        for source, compact, _ in probe(texts):
            try:
                wanted = canonical(source)
            except ValueError:
                self.assertEqual(compact, b"BAD", source)
            else:
                self.assertEqual(canonical(compact), wanted, source)
                taken += 1
        self.assertTrue(2000 < taken < 10000, taken)

    def test_depth(self):
        verdicts = [
            compact for _, compact, _ in probe([b"[" * n + b"]" * n for n in (128, 129, 10**5)])
        ]
        self.assertEqual(verdicts, [b"[" * 128 + b"]" * 128, b"BAD", b"BAD"])
