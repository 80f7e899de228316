"""A call does what the model meant, or is refused."""

import json

from harness import call, shell
from test_files import FileTest
from tooling import together


class OtherAgents(FileTest):
    def test_their_names_are_obeyed(self):
        self.write("b.md", "C\n")
        seen = self.use(
            call("Write", filePath="a.c", contents="a a\nb\n", description="Make it."),
            call("str_replace", file_path="a.c", old_str="a", new_str="c", replaceAll="True"),
            call("read_file", arguments={"file": "a.c", "offset": 1, "limit": 1}),
            call("grep", query="C", include="*.{c,h}", case_sensitive=False),
        )
        self.assertEqual(
            seen[1:], ["Edited a.c in 2 places.", "c c\n", "a.c:1:c c\n[1 matching line]"]
        )

    def test_the_shell_takes_a_folder_and_a_shorter_time(self):
        seen = self.results(
            [
                call("bash", cmd=["bash", "-lc", "pwd"], cwd="~"),
                call("run_shell", command="touch ran", workdir="gone"),
                call("run_shell", command="sleep 300", timeout=1),
                call("run_shell", command="touch ran", run_in_background=True),
            ]
        )
        self.assertEqual(seen[0], f"{self.home}\n")
        for text, words in zip(seen[1:], ["enter gone", "after 1 s", "background"], strict=True):
            self.assertRegex(text, f"^Error: .*{words}")
        self.assertFalse((self.work / "ran").exists())

    def test_all_that_is_wrong_is_said_at_once(self):
        wrong, twice = self.use(
            call("edit_file", old=["a"], dry_run=True),
            call("write_file", path="a", file="b", content=""),
        )
        for words in ('no argument "dry_run"', "$.old", '"path" is missing', '"new" is missing'):
            self.assertIn(words, wrong)
        self.assertIn('"path" is given twice', twice)
        self.assertEqual(list(self.work.iterdir()), [])

    def test_a_tilde_is_the_home_folder(self):
        calls = [call("write_file", path=p, content="x") for p in ("~/note", "~ann/a", "~$doc")]
        self.assertIn("outside the working folder", self.use(calls[0])[0])
        seen = self.use(*calls, options=("--allow-write", self.home))
        self.assertEqual((self.home / "note").read_text(), "x")
        self.assertIn("give the whole path", seen[1])
        self.assertEqual([path.name for path in self.work.iterdir()], ["~$doc"])

    def test_content_that_arrives_parsed_is_written_as_json(self):
        files = {"a": {"type": "string", "value": "é"}, "b.json": ["x"], "lines": ["x"]}
        seen = self.use(*(call("write_file", path=p, content=c) for p, c in files.items()))
        for name in ("a", "b.json"):
            self.assertEqual(json.loads((self.work / name).read_text()), files[name])
        self.assertIn("expected a string", seen[2])


class AnyTool(FileTest):
    def echo(self, parameters, **arguments):
        tool = {"name": "t", "description": "", "command": ["cat"], "parameters": parameters}
        return self.results([call("t", **arguments)], "--tool", self.write("t.json", tool))[0]

    def test_slips_are_mended_at_any_depth(self):
        item = {"properties": {"n": {"type": "integer"}, "note": {"type": "string"}}}
        items = {"type": "array", "items": {"$ref": "#/$defs/item"}}
        schema = {
            "type": "object",
            "$defs": {"item": item},
            "properties": {
                "line_items": {"anyOf": [items, {"type": "null"}]},
                "tags": {"type": "array"},
            },
        }
        seen = self.echo(schema, lineItems='[{"n": "2", "note": null}]', tags="home")
        self.assertEqual(json.loads(seen), {"line_items": [{"n": 2}], "tags": ["home"]})

    def test_an_unknown_argument_passes_only_if_the_schema_says_so(self):
        for properties in ({}, {"a": {}}):
            schema = {"type": "object", "properties": properties}
            self.assertIn('no argument "reason"', self.echo(schema, reason="x"))
            seen = self.echo(schema | {"additionalProperties": True}, reason="x")
            self.assertEqual(seen, '{"reason":"x"}\n')

    def test_commands_that_cannot_write_run_side_by_side(self):
        self.need_sandbox()
        first = shell("until [ -e $TMPDIR/met ]; do sleep 0.01; done; echo met")
        batch = together(first, shell("echo > $TMPDIR/met"))
        self.assertEqual(self.results([batch], "--sandbox", "read-only")[0], "met\n")
