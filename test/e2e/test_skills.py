"""SKILL.md and load_skill: for the default agent, for projects, with --python and exported."""

import shutil

from harness import call, say
from test_export import ExportTest
from test_project import ProjectTest, task


def skill(name, description="How to deploy", body="Drain the node first."):
    return f"---\nname: {name}\ndescription: {description}\nlicense: MIT\n---\n\n{body}\n"


def load(**arguments):
    return call("load_skill", skill_name="deploy", **arguments)


class SkillTest(ProjectTest):
    def setUp(self):
        super().setUp()
        self.write("skills/deploy/SKILL.md", skill("deploy"))
        self.write("skills/deploy/references/ports.md", "Port 7311")

    def results(self, *calls, args=("ask", "--skills", "skills", "Go.")):
        self.serve(*calls, say("Done."))
        self.outcome = self.crew(*args)
        self.assertEqual(self.outcome.status, 0, self.outcome)
        return self.requests[-1].said("result")

    def system(self):
        return "".join(self.requests[0].said("system"))


class Operators(SkillTest):
    def test_only_the_names_are_told_until_one_is_loaded(self):
        body, ports = self.results(load(), load(file="references/ports.md"))
        self.assertIn("- deploy: How to deploy", self.system())
        self.assertNotIn("Drain", self.requests[0].text)
        self.assertRegex(body, r"(?s)^Drain the node first\..*\nreferences/ports.md$")
        self.assertEqual((ports, self.outcome.stderr.count("warning")), ("Port 7311", 0))

    def test_chat_and_the_engine_form(self):
        self.serve(say("Done."))
        self.crew("chat", "--skills", "skills", input="Go.\n")
        self.turn(env={"CREW_SKILLS": "skills/deploy"})
        self.assertEqual(["load_skill" in r.tools for r in self.requests], [True, True])

    def test_a_file_stays_inside_its_skill(self):
        private = self.write("private.txt", "Hush")
        (self.work / "skills/deploy/link").symlink_to(private)
        files = "../../private.txt", str(private), "link"
        listing, *refusals = self.results(load(), *(load(file=name) for name in files))
        self.assertEqual(refusals, [f"Error: {name} is not a file of this skill" for name in files])
        self.assertNotIn("link", listing)

    def test_an_unknown_name_gets_the_known_ones(self):
        self.assertIn("there are: deploy", self.results(call("load_skill", skill_name="x"))[0])

    def test_a_long_skill_comes_in_parts(self):
        self.write("skills/deploy/SKILL.md", skill("deploy", body="line\n" * 9000 + "The end"))
        first, rest = self.results(load(), load(offset=30000))
        self.assertIn("call again with offset", first)
        self.assertIn("The end", rest)

    def test_as_editors_save_it(self):
        text = "\ufeff" + skill("deploy", ">\n  Für\n  alle").replace("\n", "\r\n")
        self.write("skills/deploy/SKILL.md", text.encode())
        self.results()
        self.assertIn("- deploy: Für alle", self.system())

    def test_a_malformed_skill_is_left_out_with_a_warning(self):
        self.write("skills/bare/SKILL.md", "No front matter")
        self.write("skills/moved/SKILL.md", skill("other"))
        self.write("skills/broken/SKILL.md", "---\nname: broken\ndescription: [\n---\n")
        self.results()
        self.assertEqual(self.outcome.stderr.count("a skill is left out"), 3)
        self.assertEqual(self.system().count("\n- "), 1)

    def test_a_missing_folder_is_an_error(self):
        self.failed_turn("config", "nowhere", "--skills", "nowhere")


class Projects(SkillTest):
    def test_the_agents_own_come_first_then_the_crews_and_the_operators(self):
        self.write("own/deploy/SKILL.md", skill("deploy", body="Ann's way"))
        self.write("given/audit/SKILL.md", skill("audit"))
        agent = {"skills": ["./own", skill("inline")]}
        self.jsonc([task(tools=["read_file"])], agent=agent, skills=["skills"])
        results = self.results(load(), args=("run", "--skills", "given"))
        self.assertEqual(results, ["Ann's way"])
        checked = self.checked("--skills", "given")
        self.assertIn("skills   deploy, inline, audit\n", checked.stdout)
        self.assertEqual(checked.stderr, "")

    def test_yaml_in_another_folder(self):
        self.write("../far/agent.yaml", "{role: r, goal: g, backstory: b, skills: [lore]}")
        self.write("../far/lore/deploy/SKILL.md", skill("deploy", body="Far"))
        self.assertEqual(self.results(load(), args=("run", "../far", "-i", "message=x")), ["Far"])

    def test_what_cannot_be_had_is_refused(self):
        outside = self.write("../outside/deploy/SKILL.md", skill("deploy"))
        (self.work / "linked/deploy").mkdir(parents=True)
        (self.work / "linked/deploy/SKILL.md").symlink_to(outside)
        for entry, words in {
            "../outside": "--allow-read",
            "linked": "--allow-read",
            "gone": "gone",
            "@acme/deploy": "registry",
        }.items():
            self.jsonc(skills=[entry])
            self.refused(words)
            self.assertEqual((self.crew("run").status, self.requests), (2, []))
        self.jsonc(skills=["../outside"])
        self.checked("--allow-read", "../outside")


class FromPython(ExportTest):
    def test_run_and_exported(self):
        self.write("lore/deploy/SKILL.md", skill("deploy"))
        self.write("lore/deploy/assets/logo.png", b"\x89PNG\xff\0")
        self.write("lore/deploy/.env", "TOKEN=1")
        said = self.export("""
            from pathlib import Path
            crew(task("go", agent=agent(skills=[Path("lore")]))).kickoff()
        """)
        self.assertIn("It needs no Python", said)
        copy = self.work / "out/skills/deploy"
        self.assertEqual((copy / "assets/logo.png").read_bytes(), b"\x89PNG\xff\0")
        self.assertFalse((copy / ".env").exists())
        for source in ("--python", "out"):
            self.serve(load(), say("Done."))
            self.assertNotIn("warning", self.run_ok(source).stderr)
            self.assertIn("Drain the node", self.requests[-1].said("result")[0])
            shutil.rmtree(self.work / "lore", ignore_errors=True)
