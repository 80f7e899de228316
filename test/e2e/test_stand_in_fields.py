"""What a project's code reads from the stand-in's objects: a subclass's fields, and the model."""

import textwrap

from python_project import FIRST_LINE, PythonTest, echo

HEAD = """\
from typing import *
from crewai.tools import BaseTool
class Base(BaseTool):
    name: str = "n"
    description: str = "d"
"""
NO_PYDANTIC = "import sys; sys.modules['pydantic'] = sys.modules['pydantic_core'] = None\n"
LINE = FIRST_LINE + HEAD.count("\n") + 1  # The first of a test's own.


class Fields(PythonTest):
    def code(self, text, first="\n"):
        self.serve(echo)
        return HEAD + first + textwrap.dedent(text).lstrip("\n") + "crew(task('t')).kickoff()"

    def lines(self, text):
        self.need_pydantic()
        return self.printed(self.code(text, "from pydantic import *\n"))

    def need_pydantic(self):
        self.serve(echo)
        code = "import importlib.util as u; print(bool(u.find_spec('pydantic_core')))\n"
        if self.printed(code + "crew(task('t')).kickoff()") != ["True"]:
            self.skipTest("needs pydantic 2")

    def test_values_are_converted(self):
        lines = self.lines("""
            class Page(BaseModel): number: int
            class Reader(Base):
                model_config = ConfigDict(str_strip_whitespace=True)
                limit: int = 3
                page: "Optional[Page]" = None
                word: str = Field("", alias="Word")
                size: Annotated[int, Field(default="4", validate_default=True)]
            class Senior(Agent): level: int = 1
            it = Reader(limit="5", page={"number": "1"}, Word=" a ", result_as_answer=True)
            senior = Senior(level="2")
            print([it.limit, it.page, it.word, it.size, it.result_as_answer, senior.level])
        """)
        self.assertEqual(lines, ["[5, Page(number=1), 'a', 4, True, 2]"])

    def test_pydantic_is_imported_only_for_a_value_that_needs_it(self):
        self.need_pydantic()
        code = """
            import sys
            class Reader(Base): limit: int = 3
            for limit in (5, "5"): print([Reader(limit=limit).limit, "pydantic" in sys.modules])
        """
        self.assertEqual(self.printed(self.code(code)), ["[5, False]", "[5, True]"])

    def test_a_wrong_or_missing_value_is_an_error_with_its_line(self):
        self.need_pydantic()
        for given in ("limit='many'", "limit=0", ""):
            with self.subTest(given):
                code = f"class Reader(Base): limit: int = Field(gt=0)\nReader({given})\n"
                why = self.failure("task", self.code(code, "from pydantic import Field\n"))
                self.assertRegex(why, rf"(?s)ValidationError.*limit.*line {LINE + 1},")

    def test_without_pydantic_only_a_value_of_its_type_passes(self):
        code = "class Reader(Base): it: {}\nprint(Reader({}).it)\n"
        for hint, right, wrong in (
            ("int", "5", "it='5'"),
            ("int", "5", ""),
            ("Optional[float]", "5", "it='5'"),
            ("Dict[str, List[int]]", "{'a': [1]}", "it={'a': ['1']}"),
            ("Tuple[int, ...]", "(1, 2)", "it=(1, '2')"),
            ("Literal[1, 2]", "1", "it=3"),
        ):
            with self.subTest(hint):
                passing = self.code(code.format(hint, f"it={right}"), NO_PYDANTIC)
                self.assertEqual(self.printed(passing), [right])
                why = self.failure("config", self.code(code.format(hint, wrong), NO_PYDANTIC))
                self.assertIn(f"main.py:{LINE + 1}: Reader.it is missing or of another type", why)

    def test_each_object_has_its_own_defaults_but_for_class_variables(self):
        code = """
            class Reader(Base):
                pages: dict = {"read": []}
                _log = []
                shared: ClassVar[list] = []
            one, other = Reader(), Reader()
            for each in (one.pages["read"], one._log, one.shared): each.append(1)
            print(other.pages, other._log, other.shared)
        """
        self.assertEqual(self.printed(self.code(code, NO_PYDANTIC)), ["{'read': []} [] [1]"])
        self.assertEqual(self.lines(code), ["{'read': []} [] [1]"])

    def test_a_private_attribute_without_a_default_is_not_there(self):
        code = "class Reader(Base): _client = PrivateAttr()\nprint(hasattr(Reader(), '_client'))\n"
        self.assertEqual(self.lines(code), ["False"])

    def test_validators_run_in_pydantics_order(self):
        lines = self.lines("""
            class Reader(Base):
                STEP: ClassVar[int] = 1
                first: int = 0
                last: int = 0
                @model_validator(mode="after")
                def whole(self): print("after", self.last); return self
                def model_post_init(self, _): print("post")
                @field_validator("last")
                @classmethod
                def further(cls, last, info): return last + info.data["first"] + cls.STEP
                @field_validator("first", mode="before")
                @classmethod
                def tenfold(cls, first): return first + "0"
                @model_validator(mode="before")
                @classmethod
                def filled(cls, given): return given | {"last": "5"}
                @field_serializer("first")
                def hidden(self, first): raise SystemExit("not a validator")
            Reader(first="2")
        """)
        self.assertEqual(lines, ["post", "after 26"])

    def test_what_is_not_done_is_told(self):
        lines = self.lines("""
            class Reader(Base):
                model_config = {"validate_assignment": True}
                page: "Unheard" = None
            Reader(page={})
        """)
        self.assertIn(f"main.py:{LINE + 3}: page is taken as it is", lines[0])
        self.assertIn("validated only when it is made", lines[1])
        code = """
            class Reader(Base):
                @model_validator(mode="wrap")
                def around(cls, given, handler): return handler(given)
            Reader()
        """
        why = self.failure("config", self.code(code, "from pydantic import model_validator\n"))
        self.assertIn("the validator Reader.around is not supported", why)

    def test_a_model_may_set_its_fields_after_it_is_made(self):
        lines = self.lines("""
            class Local(LLM):
                model: str = "mine"
                client: dict
            print(Local().model, hasattr(Local(), "client"))
        """)
        self.assertEqual(lines, ["mine False"])


class UsualModel(PythonTest):
    def test_an_agent_without_a_model_reads_the_one_that_is_asked(self):
        code = "print(agent().llm.model); crew(task('t')).kickoff()"
        for before, options, env, model in (
            ("", (), {"OPENAI_MODEL": "set"}, "set"),
            ("", (), {"OPENAI_MODEL": "", "OPENAI_MODEL_NAME": "named"}, "named"),
            ("", (), {"OPENAI_MODEL": ""}, "gpt-6-luna"),
            ("import os; os.environ['MODEL'] = 'coded'\n", (), {}, "coded"),
            ("import os; os.environ['MODEL'] = 'coded'\n", ("--model", "given"), {}, "given"),
        ):
            with self.subTest(model):
                self.serve(echo)
                self.assertEqual(self.printed(before + code, *options, env=env), [model])
                self.assertEqual(self.requests[0].json["model"], model)
