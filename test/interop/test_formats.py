"""The .env, JSONC and JSON Schema code against the libraries that CrewAI uses, on seeded inputs."""

import json
import random
import subprocess
import unittest

import programs  # First: it puts test/e2e on the path.
from harness import PROBES

ROUNDS = 20000
THEIRS = """
import io, json, logging, os, sys
logging.disable()
def dotenv(text):
    from dotenv import dotenv_values
    os.environ.clear()
    return {k: v or "" for k, v in dotenv_values(stream=io.StringIO(text)).items()}
def jsonc(text):
    from crewai.project.json_loader import parse_jsonc
    return parse_jsonc(text)
def schema(text):
    from jsonschema import Draft202012Validator
    rules, value = pair = json.loads(text)
    if not Draft202012Validator(rules).is_valid(value):
        raise ValueError
    return pair
for text in json.load(sys.stdin):
    try:
        print(json.dumps({"value": globals()[sys.argv[1]](text)}))
    except ValueError:
        print("{}")
"""


def dotenv(rng):
    bits = ["x", " ", " ", "#", "'", '"', "\\", "\\n", "=", "${A:-d}", "${A", ":", "$", "é", "\t"]
    starts = ["{}=", "{}=", "export {} = ", " '{}'=", "# {}=", '{}="', "{}='", "{} "]
    lines = [
        rng.choice(starts).format(n) + "".join(rng.choices(bits, k=rng.randrange(5))) for n in "ABC"
    ]
    text = "\n".join(lines)
    return text if "${A:-d}" not in text or text.count("${A") == text.count("${A:-d}") else ""


def value(rng, depth=2):
    roll = rng.random()
    if depth == 0 or roll < 0.5:
        return rng.choice([None, True, False, 0, 1, 2, 2.0, -1.5, "", "a", "éé", "/*", "//,]"])
    items = [value(rng, depth - 1) for _ in range(rng.randrange(4))]
    return items if roll < 0.75 else dict(zip("abc", items, strict=False))


def jsonc(rng):
    text = json.dumps([value(rng, 3)], indent=1)
    extras = ["\n"] * 12 + [",\n", ' // "c\n', "/* , */\n", ", /**/ \n", "/\n", "/*\n"]
    return "".join(line + rng.choice(extras) for line in text.split("\n"))


def rules(rng, depth, refer=True):
    if depth == 0:
        return rng.choice([True, False, {}, {"$ref": "#/$defs/d"} if refer else {}])
    types = ["null", "boolean", "integer", "number", "string", "array", "object"]
    inner = [rules(rng, depth - 1, refer) for _ in range(2)]
    all_rules = {
        "type": rng.choice([rng.choice(types), rng.sample(types, 3)]),
        "enum": [value(rng, 1) for _ in range(4)],
        "const": value(rng, 1),
        "required": rng.sample("abc", 1),
        "properties": dict(zip("ab", inner, strict=True)),
        **dict.fromkeys(["items", "additionalProperties", "not"], inner[0]),
        **dict.fromkeys(["prefixItems", "anyOf", "oneOf", "allOf"], inner),
        **dict.fromkeys(["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"], 1),
        **{
            m + what: rng.randrange(3)
            for m in ("min", "max")
            for what in ("Length", "Items", "Properties")
        },
    }
    return dict(rng.sample(list(all_rules.items()), rng.randrange(1, 4)))


def schema(rng):
    return json.dumps([rules(rng, 3) | {"$defs": {"d": rules(rng, 1, False)}}, value(rng)])


class Formats(unittest.TestCase):
    def compare(self, make):
        rng = random.Random(1)
        texts = [make(rng) for _ in range(ROUNDS)]

        def results(*command):
            done = subprocess.run(
                [*command, make.__name__],
                input=json.dumps(texts).encode(),
                stdout=subprocess.PIPE,
                check=True,
            )
            return [json.loads(line).get("value") for line in done.stdout.splitlines()]

        ours = results(PROBES / "format")
        theirs = results(programs.crewai() / "python", "-c", THEIRS)
        for text, got, want in zip(texts, ours, theirs, strict=True):
            self.assertEqual(got, want, repr(text))
        self.assertGreater(sum(map(bool, ours)), ROUNDS // 5)

    def test_dotenv_reads_as_python_dotenv(self):
        self.compare(dotenv)

    def test_jsonc_reads_as_crewai(self):
        self.compare(jsonc)

    def test_schemas_judge_as_jsonschema(self):
        self.compare(schema)
