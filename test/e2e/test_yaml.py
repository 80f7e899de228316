"""The YAML reader against PyYAML, on seeded documents: it may refuse, but it never misreads.

CREW_ROUNDS sets how many of each kind are tried.
"""

import json
import os
import random
import subprocess
import unittest

from harness import PROBES

try:
    import yaml
except ImportError:
    yaml = None

ROUNDS = int(os.environ.get("CREW_ROUNDS", "1500"))
REFUSED = object()

WORDS = (
    "a b role {topic} é 日本 😀 yes No off ~ null 0 -0 7 +1 010 09 0x1F 0b11 1_000 1:30 1:60 0:30 "
    "1:30.5 1. .5 -.5 1e3 1.5e+3 00.10 2024-01-02 a:b a#b http://x/y -x ?x :x it's <<"
).split()
SIGNS = [*"\n\n\n    :-#'\"\\[]{},|>&*?", ": ", "- ", "\n  ", "\n\n", " #", "---", "...", "\t"]


def ours(texts):
    probe = PROBES / "format"
    done = subprocess.run(
        [probe, "yaml"], input=json.dumps(texts).encode(), stdout=subprocess.PIPE, check=True
    )
    return [json.loads(line) for line in done.stdout.splitlines()]


def theirs(text):
    class Loader(yaml.SafeLoader):
        def construct_mapping(self, node, deep=False):
            self.flatten_mapping(node)
            pairs = self.construct_pairs(node, deep)
            return {key if isinstance(key, str) else json.dumps(key): v for key, v in pairs}

    for tag in "timestamp", "merge", "value":
        Loader.add_constructor(f"tag:yaml.org,2002:{tag}", Loader.construct_scalar)
    try:
        return yaml.load(text, Loader)
    except (yaml.YAMLError, ValueError):
        return REFUSED


def canonical(value):
    """Tells 1 from true and keeps the order of keys. A number as a key counts by its value."""
    if isinstance(value, dict):
        return [(as_number(key), canonical(item)) for key, item in value.items()], "mapping"
    return [canonical(item) for item in value] if isinstance(value, list) else repr(value)


def as_number(key):
    try:
        return repr(float(key))
    except ValueError:
        return key


def random_text(rng):
    return "".join(rng.choice(WORDS + SIGNS) for _ in range(rng.randrange(8)))


def random_value(rng, depth, made):
    roll = rng.random()
    if made and roll < 0.1:
        return rng.choice(made)
    if depth == 0 or roll < 0.4:
        return rng.choice([random_text(rng), " ".join(rng.sample(WORDS, 9)), None, True, -3, 2.5])
    items = [random_value(rng, depth - 1, made) for _ in range(rng.randrange(4))]
    made.append(
        items if roll < 0.7 else {f"{rng.choice(WORDS)}{i}_": v for i, v in enumerate(items)}
    )
    return made[-1]


def dumped(rng):
    """What PyYAML writes, in each style that needs no tag."""

    class Dumper(yaml.SafeDumper):
        def represent_str(self, text):
            style = None if text.endswith("_") else rng.choice([None, "'", '"', "|", ">"])
            return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    Dumper.add_representer(str, Dumper.represent_str)
    return yaml.dump(
        {"top": random_value(rng, 4, [])},
        Dumper=Dumper,
        default_flow_style=rng.choice([False, None, True]),
        width=rng.choice([20, 80]),
        indent=rng.choice([2, 4]),
        allow_unicode=rng.random() < 0.7,
        explicit_start=rng.random() < 0.3,
    )


def typed(rng):
    """What a person might type, right or wrong."""
    starts = ["k: ", "j: ", "k:", "- ", "- k: ", "", "", "# ", "<<: ", "'q': ", "k: &a ", "j: &b"]
    ends = [
        ">",
        ">-",
        "|",
        "|+",
        ">2",
        "|1-",
        "*a",
        "*b",
        "[*a, *b]",
        "",
        "",
        "{k: 1, j}",
        "[a,",
        "b]",
    ]
    lines = []
    for _ in range(rng.randrange(1, 7)):
        end = rng.choice([rng.choice(ends), " ".join(rng.sample(WORDS, rng.randrange(1, 3)))])
        lines.append(" " * rng.choice([0, 0, 0, 1, 2, 2, 4]) + rng.choice(starts) + end)
    return "\n".join(lines) + rng.choice(["", "\n", "\n\n", "\n  "])


def damaged(rng):
    text = rng.choice([dumped, typed])(rng)
    for _ in range(rng.randrange(1, 3)):
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice([*SIGNS, "", ""]) + text[at + rng.randrange(3) :]
    return text


def number(rng):
    return "k: " + "".join(rng.choice("0001569_.:+-exb") for _ in range(rng.randrange(1, 7)))


@unittest.skipUnless(yaml, "PyYAML is not installed")
class AgainstPyYaml(unittest.TestCase):
    def compare(self, make, least_read):
        rng = random.Random(make.__name__)
        texts = [make(rng) for _ in range(ROUNDS)]
        read = readable = 0
        for text, got in zip(texts, ours(texts), strict=True):
            want = theirs(text)
            readable += want is not REFUSED
            if "error" in got:
                self.assertRegex(got["error"], r"^text:\d+:\d+: ")
            elif want is not REFUSED:
                read += 1
                self.assertEqual(canonical(got["value"]), canonical(want), repr(text))
            elif "\t" not in text and make is not number:  # PyYAML is stricter than YAML on tabs.
                self.fail(f"read what PyYAML refuses: {text!r}")
        self.assertGreater(readable, ROUNDS // 10)
        self.assertGreaterEqual(read / readable, least_read)

    def test_all_that_pyyaml_writes_is_read(self):
        self.compare(dumped, 1)

    def test_typed_documents(self):
        self.compare(typed, 0.97)

    def test_damaged_documents(self):
        self.compare(damaged, 0.97)

    def test_things_that_look_like_numbers(self):
        self.compare(number, 1)
