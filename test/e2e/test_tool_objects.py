"""A project's tools as objects with arguments; and `cache` and `output_log_file`."""

import json
import re

from harness import KEY, call, say, shell
from test_project import ProjectTest, task
from tooling import together

READER = "crewai_tools.tools.file_read_tool.file_read_tool.FileReadTool"
COUNTER = {
    "name": "count",
    "description": "d",
    "parameters": {"type": "object", "properties": {"n": {"type": "integer"}}},
    "command": ["sh", "-c", "echo >> calls; wc -l < calls"],
}


def tool(kind, **arguments):
    return {"tool_type": kind, **arguments}


class ToolObjectTest(ProjectTest):
    def setUp(self):
        super().setUp()
        self.write("a.txt", "Alpha\n")
        self.write("data/b.txt", "Beta\n")

    def ran(self, *args):
        outcome = self.crew("run", *args)
        self.assertEqual(outcome.status, 0, outcome)
        return outcome.stdout

    def results(self, tools, *calls, **keys):
        self.jsonc(agent={"tools": tools}, **keys)
        self.serve(*calls, say("Done."))
        self.ran()
        return [result.strip() for result in self.requests[-1].said("result")]


class Objects(ToolObjectTest):
    def test_two_readers_each_with_its_own_file(self):
        tools = [tool(READER, file_path="a.txt"), tool("FileReadTool", file_path="data/b.txt")]
        calls = call("read_file"), call("read_file_2"), call("read_file_2", file_path="a.txt")
        self.assertEqual(self.results(tools, *calls), ["Alpha", "Beta", "Alpha"])
        self.assertIn("read_file, read_file_2", self.checked().stdout)

    def test_a_name_and_a_description(self):
        tools = [tool(READER, file_path="a.txt", name="Read myNotes", description="The notes.")]
        self.assertEqual(self.results(tools, call("read_my_notes")), ["Alpha"])
        self.assertIn(b"The notes.", self.requests[0].raw)

    def test_base_dir_anchors_and_confines(self):
        calls = call("read_file", path="b.txt"), call("read_file", path="../a.txt")
        results = self.results([tool(READER, base_dir="data")], *calls)
        self.assertEqual(results, ["Beta", "Error: this tool stays inside data"])

    def test_a_path_out_of_reach_stops_the_run_before_any_request(self):
        outside = self.write("../outside.txt", "Far")
        self.jsonc(agent={"tools": [tool(READER, file_path=str(outside), result_as_answer=True)]})
        self.serve(call("read_file"))
        outcome = self.crew("run")
        self.assertEqual((outcome.status, self.requests), (2, []))
        self.assertIn("--allow-read", outcome.stderr)
        self.assertEqual(self.ran("--allow-read", outside), "Far\n")

    def test_the_writer_replaces_only_when_told_to(self):
        results = self.results(
            [tool("FileWriterTool", base_dir="data")],
            call("write_file", filename="c.txt", directory="new", content="C"),
            call("write_file", path="b.txt", content="lost"),
            call("write_file", path="new/c.txt", content="D", overwrite="true"),
        )
        self.assertIn("set overwrite", results[1])
        self.assertEqual((self.work / "data/b.txt").read_text(), "Beta\n")
        self.assertEqual((self.work / "data/new/c.txt").read_text(), "D")

    def test_the_lister_gives_the_files_of_the_whole_tree(self):
        self.write("data/deep/c.txt", "")
        tools = [tool("DirectoryReadTool", directory="data"), tool("DirectoryReadTool")]
        calls = call("list_directory", directory="."), call("list_directory_2", path="data/deep")
        self.assertEqual(
            self.results(tools, *calls), ["data/b.txt\ndata/deep/c.txt", "data/deep/c.txt"]
        )

    def test_what_cannot_be_obeyed_is_named(self):
        for words, entry in {
            "the argument colour": tool(READER, colour="red"),
            "the argument $place": tool(READER, **{"$place": "x"}),
            "the encoding latin-1": tool(READER, encoding="latin-1"),
            "file_path must be text": tool(READER, file_path=7),
            "unknown tool 'a.b.NoSuchTool'": tool("a.b.NoSuchTool"),
            "needs a tool_type": {"name": "x"},
            "max_usage_count must be": tool(READER, max_usage_count=0),
            "a tool must be": 7,
        }.items():
            with self.subTest(words):
                self.jsonc(agent={"tools": [entry]})
                self.assertRegex(self.refused(words), r"ann\.jsonc:1:\d+: ")

    def test_search_tools_of_two_services_on_one_agent(self):
        self.env |= {"TAVILY_API_KEY": "tavily-key", "BRAVE_API_KEY": "brave-key"}
        tools = [tool("TavilySearchTool", max_results=2), "brave_search", tool("EXASearchTool")]
        tools[2] |= {"api_key": "the-exa-key", "name": "Papers", "max_usage_count": 1}
        self.results(tools)
        self.assertEqual(self.requests[0].tools, ["tavily_search", "brave_search", "papers"])

    def test_check_names_every_stock_tool_as_the_model_sees_it(self):
        for service in "SERPER TAVILY BRAVE EXA FIRECRAWL".split():
            self.env[f"{service}_API_KEY"] = f"key-of-{service}"
        self.jsonc(agent={"tools": ["none"]})
        classes = re.findall(r"\w+Tool", self.refused("unknown tool").splitlines()[0])
        fixed = tool("ScrapeWebsiteTool", website_url=self.route.url)
        self.results([*map(tool, classes), fixed])
        self.assertEqual(len(self.requests[0].tools), 18)
        self.assertIn(", ".join(self.requests[0].tools), self.checked().stdout)

    def test_a_result_is_the_answer_whole_and_later_calls_do_not_run(self):
        text = "A line of a long file.\n" * 5000 + "End"
        self.write("long.txt", text)
        tools = [tool(READER, result_as_answer=True), "FileWriterTool"]
        self.jsonc(agent={"tools": tools})
        write = call("write_file", path="late.txt", content="x")
        self.serve(
            call("read_file", path="missing"), together(call("read_file", path="long.txt"), write)
        )
        self.assertEqual(self.ran(), text + "\n")
        self.assertEqual(len(self.requests), 2)
        self.assertFalse((self.work / "late.txt").exists())

    def test_such_an_answer_holds_no_key_and_is_held_to_the_schema(self):
        self.write("a.txt", KEY)
        tools = [tool(READER, file_path="a.txt", result_as_answer=True)]
        self.jsonc([task(output_json={"type": "object"})], {"tools": tools})
        self.serve(call("read_file"), say("{}"))
        self.assertEqual(self.ran(), "{}\n")
        self.assertNotIn(KEY, self.requests[1].text)

    def test_uses_are_counted_over_tasks_and_afresh_for_each_row(self):
        tools = [tool(READER, file_path="a.txt", max_usage_count=1)]
        self.jsonc([task("one"), task("two")], {"tools": tools})
        self.write("rows", "{}\n{}\n")
        self.serve(lambda r: say(r.said("result")[0]) if r.said("result") else call("read_file"))
        lines = self.ran("--each", "rows").splitlines()
        self.assertEqual(len(lines), 2)
        for line in lines:
            one, two = json.loads(line)["tasks"]
            self.assertEqual(one["output"], "Alpha")
            self.assertIn("usage limit", two["output"])


class Cache(ToolObjectTest):
    def test_who_has_one(self):
        self.write("tools/count.json", COUNTER)
        for crew, agent, expected in [
            (None, None, ["1", "2", "3"]),
            (True, None, ["1", "2", "1"]),
            (None, True, ["1", "2", "1"]),
            (True, False, ["1", "2", "3"]),
        ]:
            with self.subTest(crew=crew, agent=agent):
                self.write("calls", "")
                self.jsonc(agent={"tools": ["custom:count"], "cache": agent}, cache=crew)
                self.serve(*(call("count", n=n) for n in (1, 2, 1)), say("Done."))
                self.ran()
                self.assertEqual([r.strip() for r in self.requests[-1].said("result")], expected)

    def test_no_write_is_skipped_and_no_read_is_stale_after_one(self):
        read = call("read_file", path="a.txt")
        one, two = (call("write_file", path="a.txt", content=text) for text in ("1", "2"))
        tools = ["FileReadTool", "FileWriterTool"]
        results = self.results(tools, one, two, read, one, read, cache=True)
        self.assertEqual((results[2], results[4]), ("2", "1"))

    def test_no_read_is_stale_after_a_command_or_an_output_file(self):
        read = call("read_file", path="a.txt")
        tasks = [task("a", output_file="a.txt"), task("b")]
        self.jsonc(tasks, {"tools": ["read_file", "run_shell"]}, cache=True)
        self.serve(read, shell("echo 1 > a.txt"), read, say("2"), read, say("Done."))
        self.ran()
        seen = [self.requests[i].said("result")[-1].strip() for i in (1, 3, 5)]
        self.assertEqual(seen, ["Alpha", "1", "2"])


class Log(ToolObjectTest):
    def test_text(self):
        for given, name in (True, "logs.txt"), ("out/run.log", "out/run.log.txt"):
            self.jsonc(output_log_file=given)
            self.ran()
            start = r'\d{4}-\d\d-\d\d \d\d:\d\d:\d\d: task_name="t", task="d", agent="r", status='
            self.assertRegex(
                (self.work / name).read_text(),
                rf'\A{start}"started"\n{start}"completed", output="Done."\n\Z',
            )

    def test_json_grows_from_run_to_run(self):
        self.jsonc(output_log_file="log.json")
        self.ran()
        self.ran()
        text = (self.work / "log.json").read_text()
        entries = json.loads(text)
        self.assertEqual([entry["status"] for entry in entries], ["started", "completed"] * 2)
        self.assertEqual(text, json.dumps(entries, indent=4) + "\n")

    def test_another_file_is_never_spoilt(self):
        self.jsonc(output_log_file="log.json")
        mine = self.write("log.json", "{}")
        self.assertIn("other than a JSON list", self.crew("run").stderr)
        self.assertEqual(mine.read_text(), "{}")
        mine.unlink()
        mine.symlink_to("../elsewhere.json")
        self.assertIn("outside the working folder", self.crew("run").stderr)
        self.jsonc(output_log_file="../x")
        self.refused("below the working folder")
        self.assertEqual(self.requests, [])
