"""A project's knowledge_sources, knowledge_config and embedder, and the stock search tools."""

import os
import shutil

from harness import call, say
from test_export import ExportTest
from test_project import CREW_PY, ProjectTest, task
from test_retrieval import embeddings, passages
from test_tool_objects import ToolObjectTest, tool
from test_web_services import WebTest

DISK = task(description="Mend the disk.")


def text(content):
    return {"source_type": "string", "content": content}


def files(*paths, kind="text_file"):
    return {"source_type": kind, "file_paths": list(paths)}


def given(request):
    return passages(request.said("user")[-1])


class Sources(ProjectTest):
    def setUp(self):
        super().setUp()
        self.serve(lambda request: say("Done.") if request.dialect else embeddings(request))

    def found(self, *args):
        self.outcome = self.crew("run", *args)
        self.assertEqual(self.outcome.status, 0, self.outcome)
        return given(self.requests[-1])

    def test_each_kind_reaches_the_task_at_no_further_request(self):
        self.write("knowledge/a.csv", "part,bay\ndisk,7\n")
        self.write("knowledge/b.json", '{"disk": "sdb"}')
        self.write("knowledge/c.md", "Tea is at four.")
        own = [files("a.csv", kind="csv"), files("b.json", kind="json"), files("c.md")]
        self.jsonc([DISK], {"knowledge_sources": own}, knowledge_sources=[text("A disk is round.")])
        found = self.found()
        self.assertEqual(sorted(found), ["knowledge/a.csv:1", "knowledge/b.json:1", "note 1:1"])
        self.assertEqual(len(self.requests), 1)
        checked = self.checked()
        self.assertIn("knowledge/c.md, note 1\n", checked.stdout)
        self.assertEqual(checked.stderr, "")

    def test_what_shares_no_word_is_given_if_nothing_else_is(self):
        self.write("knowledge/user.txt", "Her name: Zoe")
        self.jsonc([DISK], knowledge_sources=[files("user.txt")])
        self.assertEqual(self.found(), {"knowledge/user.txt:1": "Her name: Zoe"})

    def test_how_many(self):
        sources = [text(f"disk {number}") for number in range(9)]
        self.jsonc([DISK], knowledge_sources=sources)
        self.assertEqual(len(self.found()), 3)
        self.jsonc([DISK], {"knowledge_sources": sources})
        self.assertEqual(len(self.found()), 5)
        self.jsonc([DISK], {"knowledge_config": {"results_limit": 7}}, knowledge_sources=sources)
        self.assertEqual(len(self.found()), 7)

    def test_an_agent_can_search_for_what_it_was_not_given(self):
        self.jsonc([DISK], knowledge_sources=[text("disk 1"), text("quorum 5")])
        self.found()
        self.assertFalse(self.requests[0].tools)
        sources = [text(f"disk {number}") for number in range(4)] + [text("quorum 5")]
        self.jsonc([DISK], knowledge_sources=sources)
        self.serve(call("search_knowledge", query="quorum"), say("Done."))
        self.assertNotIn("note 5:1", self.found())
        self.assertEqual(passages(self.requests[1].said("result")[0]), {"note 5:1": "quorum 5"})

    def test_one_search_covers_the_projects_and_the_operators(self):
        self.write("docs/a.md", "quorum 7")
        sources = [text(f"disk {number}") for number in range(4)] + [text("quorum 5")]
        self.jsonc([DISK], knowledge_sources=sources)
        self.serve(call("search_knowledge", query="quorum"), say("Done."))
        self.found("--knowledge", "docs")
        found = passages(self.requests[-1].said("result")[0])
        self.assertEqual(sorted(found.values()), ["quorum 5", "quorum 7"])

    def test_an_agents_own_are_for_it_alone_also_as_a_coworker(self):
        agent = "{role: %s, goal: g, backstory: b, %s}"
        ann = agent % ("Ann", "allow_delegation: true")
        bob = agent % ("Bob", "knowledge_sources: [{source_type: string, content: disk 7}]")
        job = "one: {description: disk, expected_output: e, agent: ann}"
        self.classic(agents=f"ann: {ann}\nbob: {bob}", tasks=job)
        self.serve(call("ask_question_to_coworker", question="disk?", coworker="Bob"), say("Done."))
        self.found()
        self.assertEqual([len(given(request)) for request in self.requests], [0, 1, 0])

    def test_the_crews_embedder_serves_its_agents(self):
        sources = [text("storage is in bay 7"), text("A physician is upstairs")]
        embedder = {"provider": "openai", "config": {"model_name": "tiny"}}
        self.jsonc([DISK], {"knowledge_sources": sources}, embedder=embedder)
        self.assertEqual(list(self.found().values()), ["storage is in bay 7"])
        self.assertEqual(self.requests[0].json["model"], "tiny")
        tuned = {"knowledge_sources": sources, "knowledge_config": {"score_threshold": 0.2}}
        self.jsonc([DISK], tuned, embedder=embedder)
        self.assertEqual(len(self.found("--embedding-model", "mine")), 2)
        self.assertEqual(self.requests[-2].json["model"], "mine")

    def test_an_embedder_that_we_lack_is_warned_of(self):
        self.jsonc([DISK], knowledge_sources=[text("disk")], embedder={"provider": "huggingface"})
        self.assertEqual(len(self.found()), 1)
        self.assertIn("by their words alone", self.outcome.stderr)

    def test_a_project_in_another_folder(self):
        agent = {"role": "r", "goal": "g", "backstory": "b", "knowledge_sources": [files("a.txt")]}
        self.write("../far/agent.jsonc", agent)
        self.write("../far/knowledge/a.txt", "disk 7")
        self.assertEqual(
            self.found("../far", "-i", "message=disk"), {"knowledge/a.txt:1": "disk 7"}
        )

    def test_what_cannot_be_read_stops_the_run(self):
        outside = self.write("../outside.txt", "disk")
        self.write("knowledge/empty.txt", "")
        (self.work / "knowledge/link.txt").symlink_to(outside)
        for words, source in [
            ("knowledge/gone.txt", files("gone.txt")),
            ("holds no text", files("empty.txt")),
            ("--allow-read", files("link.txt")),
            ("--allow-read", files("../../outside.txt")),
            ("excel is not supported", files("a.xlsx", kind="excel")),
            ("file_paths", files()),
            ("source_type", {"content": "x"}),
        ]:
            self.jsonc([DISK], knowledge_sources=[source])
            self.refused(words)
            self.assertEqual((self.crew("run").status, self.requests), (2, []))
        self.jsonc([DISK], knowledge_sources=[files("link.txt")])
        self.assertEqual(len(self.found("--allow-read", outside)), 1)

    def test_a_task_has_none(self):
        self.jsonc([task(knowledge_sources=[text("x")], skills=["s"], planning=True)])
        self.assertEqual(self.checked().stderr.count("is not supported"), 3)

    def test_check_sees_that_crew_py_has_them(self):
        self.classic()
        self.write("crew.py", CREW_PY.replace("process=", "knowledge_sources=[manual], process="))
        self.assertRegex(self.checked().stdout, "once exported.*Python sets knowledge_sources")


class SearchTools(ToolObjectTest, WebTest):
    def test_a_source_in_the_constructor_or_in_the_call(self):
        tools = [
            tool("TXTSearchTool", txt="a.txt", config={"llm": {"provider": "groq"}}),
            tool("DirectorySearchTool", directory="data"),
            "CSVSearchTool",
            "JSONSearchTool",
        ]
        results = self.results(
            tools,
            call("search_txt", search_query="alpha"),
            call("search_directory", query="beta"),
            call("search_csv", search_query="beta", csv="data/b.txt"),
            call("search_json", query="alpha", json_path="a.txt"),
            call("search_txt", query="zebra"),
        )
        alpha, beta = {"a.txt:1": "Alpha"}, {"data/b.txt:1": "Beta"}
        self.assertEqual([passages(result) for result in results], [alpha, beta, beta, alpha, {}])
        self.assertIn("search_txt, search_directory, search_csv", self.checked().stdout)

    def test_a_call_is_bounded_and_its_failure_is_told(self):
        self.write("../outside.txt", "Far")
        calls = [call("search_pdf", query="far", pdf=path) for path in ("../outside.txt", "gone")]
        outside, gone = self.results(["PDFSearchTool"], *calls)
        self.assertRegex(outside, "^Error: .*--allow-read")
        self.assertRegex(gone, "^Error: cannot read gone")

    def test_a_rule_is_held_against_what_is_searched(self):
        self.jsonc(agent={"tools": ["DirectorySearchTool"]})
        for option, path, allowed in (("allow", "data", True), ("deny", ".", False)):
            self.serve(call("search_directory", query="beta", path=path), say("Done."))
            self.ran(f"--{option}-call", "search_directory(data)")
            self.assertEqual("Beta" in self.requests[-1].said("result")[0], allowed)

    def test_a_denial_is_held_against_what_the_constructor_names(self):
        url = self.site.origin + "/"
        self.jsonc(agent={"tools": [tool("RagTool", path="data", website=url)]})
        for glob in ("data/b.txt", f"{url}*"):
            self.serve(call("knowledge_base", query="beta"), say("Done."))
            self.ran("--allow-private", "--deny-call", f"knowledge_base({glob})")
            self.assertIn("denied by the rule", self.requests[-1].said("result")[0])
        self.assertEqual(self.site.asked, [])

    def test_a_faulty_constructor_stops_the_run(self):
        for words, entry in {
            "cannot read gone.pdf": tool("PDFSearchTool", pdf="gone.pdf"),
            "adapter is not supported": tool("TXTSearchTool", adapter="x"),
            "text is not supported": tool("TXTSearchTool", text="x"),
            "limit must be": tool("TXTSearchTool", limit=0),
        }.items():
            self.jsonc(agent={"tools": [entry]})
            self.refused(words)
            self.assertEqual((self.crew("run").status, self.requests), (2, []))

    def test_a_page_is_fetched_only_by_a_call_and_searched_whole(self):
        page = "<p>" + "Filler here.</p><p>" * 4000 + "The quorum is five.</p>"
        self.site.answers |= {"/": page, "/x": (404, page)}
        url = self.site.origin + "/"
        self.jsonc(agent={"tools": [tool("WebsiteSearchTool", website=url), "WebsiteSearchTool"]})
        self.ran("--allow-private")
        self.assertEqual(self.site.asked, [])
        calls = [call("search_website_2", query="quorum", website=url + end) for end in ("", "x")]
        self.serve(call("search_website", query="quorum"), *calls, say("Done."))
        self.ran("--allow-private")
        fixed, named, missing = self.requests[-1].said("result")
        self.assertIn("The quorum is five.", fixed)
        self.assertEqual(named, fixed)
        self.assertRegex(missing, "^Error: .*404")

    def test_a_rag_tool_searches_files_texts_and_pages_together(self):
        sources = {"path": "a.txt", "text": ["Gamma", "Delta"]}
        self.site.answers["/"] = "The quorum is five."
        tools = [
            tool("RagTool", **sources),
            tool("RagTool", **sources, website=self.site.origin + "/"),
        ]
        self.jsonc(agent={"tools": tools})
        query = "alpha delta quorum"
        calls = [call(name, query=query) for name in ("knowledge_base", "knowledge_base_2")]
        self.serve(*calls, say("Done."))
        self.ran("--allow-private")
        without_page, with_page = map(passages, self.requests[-1].said("result"))
        self.assertEqual(without_page, {"a.txt:1": "Alpha", "text 2:1": "Delta"})
        self.assertLess(without_page.items(), with_page.items())
        self.assertIn("The quorum is five.", "".join(with_page.values()))

    def test_a_rag_tool_with_no_source_gets_a_warning_and_takes_no_path(self):
        self.jsonc(agent={"tools": ["RagTool"]})
        calls = [call("knowledge_base", query="alpha", **more) for more in ({}, {"path": "a.txt"})]
        self.serve(*calls, say("Done."))
        self.assertIn("RagTool has nothing to search", self.crew("run").stderr)
        nothing, refused = self.requests[-1].said("result")
        self.assertEqual(nothing, "Error: there is no text to search")
        self.assertRegex(refused, "^Error: .*path")

    def test_its_embeddings_are_counted(self):
        config = {"embedder": {"provider": "openai", "config": {"model": "tiny"}}}
        self.write("a.txt", "storage")
        self.jsonc(agent={"tools": [tool("TXTSearchTool", txt="a.txt", config=config)]})
        script = iter([call("search_txt", query="disk"), say("Done.")])
        self.serve(lambda request: next(script) if request.dialect else embeddings(request))
        usage = self.crew("run", "--json").envelope["usage"]
        self.assertIn("storage", self.requests[-1].said("result")[0])
        self.assertGreaterEqual(usage["prompt_tokens"], 1000)


class FromPython(ExportTest):
    def test_run_and_exported_with_the_text_of_a_pdf(self):
        self.write("knowledge/a.txt", "disk one")
        self.write("knowledge/b.pdf", "%PDF-1.4")
        self.write("bin/pdftotext", "#!/bin/sh\necho disk two").chmod(0o755)
        self.env["PATH"] = f"{self.work}/bin:{os.environ['PATH']}"
        self.export("""
            from crewai.knowledge import KnowledgeConfig, PDFKnowledgeSource, StringKnowledgeSource
            from crewai.knowledge import TextFileKnowledgeSource
            from crewai_tools import PDFSearchTool
            own = [TextFileKnowledgeSource(file_paths=["a.txt"]), PDFKnowledgeSource(file_paths="b.pdf")]
            config = dict(llm=dict(provider="groq", config=dict(api_key="key-in-the-code")))
            clerk = agent(knowledge_sources=own, knowledge_config=KnowledgeConfig(results_limit=4),
                          tools=[PDFSearchTool(pdf="knowledge/b.pdf", config=config)])
            crew(task("disk", agent=clerk), knowledge_sources=[StringKnowledgeSource(content="disk 3")]).kickoff()
        """)  # noqa: E501
        self.assertNotIn("key-in-the-code", self.everything())
        for source in ("--python", "out"):
            self.serve(call("search_pdf", query="two"), say("Done."))
            self.assertNotIn("warning", self.run_ok(source).stderr)
            found = given(self.requests[0])
            self.assertEqual(sorted(found.values()), ["disk 3", "disk one", "disk two"])
            self.assertIn("knowledge/a.txt:1", found)
            self.assertIn("disk two", self.requests[1].said("result")[0])
            for folder in ("bin", "knowledge"):
                shutil.rmtree(self.work / folder, ignore_errors=True)

    def test_code_can_search(self):
        said = self.printed("""
            from crewai_tools import TXTSearchTool
            finder = TXTSearchTool()
            print(finder.run(search_query="real", txt="kept.txt"))
            finder.add("kept.txt")
            print(finder.run("real"))
            crew(task("go")).kickoff()
        """)
        self.assertEqual(said.count('<passage source="kept.txt:1">'), 2)

    def test_a_source_outside_the_bounds_is_not_read_for_it(self):
        outside = self.write("../outside.txt", "disk")
        code = f"""
            from pathlib import Path
            from crewai.knowledge import TextFileKnowledgeSource
            source = TextFileKnowledgeSource(file_paths=[Path("{outside}")])
            crew(task("disk"), knowledge_sources=[source]).kickoff()
        """
        self.assertIn("--allow-read", self.failure("config", code))
        self.assertEqual(self.requests, [])
