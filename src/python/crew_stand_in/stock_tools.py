"""The tools that crew has itself: twins of CrewAI's stock tools, and MCP servers' tools."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from .channel import Message
from .errors import Lacking, place
from .run import in_callback, refuse, run
from .settings import Configuration, Settings, as_data
from .sources import as_list, located
from .tools import BaseTool, Tool, wire_name


class Twin(NamedTuple):
    """One of CrewAI's tools, as a project's code knows it."""

    name: str
    first_setting: str = "its first argument"  # What its constructor takes by position.
    # Our names for a call's arguments, each with CrewAI's. The first may be given by position.
    arguments: Mapping[str, str] = {"query": "query"}
    searches: bool = False  # It searches what its first setting names.


def searcher(name: str, setting: str, query: str = "search_query", source: str = "path") -> Twin:
    return Twin(name, setting, {"query": query, source: setting}, searches=True)


TWINS = {
    "FileReadTool": Twin("Read a file's content", "file_path", {"path": "file_path"}),
    "FileWriterTool": Twin("File Writer Tool", arguments={"path": "filename"}),
    "DirectoryReadTool": Twin("List files in directory", "directory", {"path": "directory"}),
    "ScrapeWebsiteTool": Twin("Read website content", "website_url", {"url": "website_url"}),
    "SerperDevTool": Twin("Search the internet with Serper", arguments={"query": "search_query"}),
    "TavilySearchTool": Twin("Tavily Search"),
    "BraveSearchTool": Twin("Brave Search"),
    "ExaSearchTool": Twin("ExaSearchTool", arguments={"query": "search_query"}),
    "FirecrawlSearchTool": Twin("Firecrawl web search tool"),
    "FirecrawlScrapeWebsiteTool": Twin("Firecrawl web scrape tool", arguments={"url": "url"}),
    "TXTSearchTool": searcher("Search a txt's content", "txt"),
    "CSVSearchTool": searcher("Search a CSV's content", "csv"),
    "JSONSearchTool": searcher("Search a JSON's content", "json_path"),
    "PDFSearchTool": searcher("Search a PDF's content", "pdf", query="query"),
    "DirectorySearchTool": searcher("Search a directory's content", "directory"),
    "WebsiteSearchTool": searcher("Search in a specific website", "website", source="url"),
    "RagTool": Twin("Knowledge base", "path", searches=True),
}
SEARCHED = {kind: twin.first_setting for kind, twin in TWINS.items() if twin.searches}
# RagTool.add's: the setting that each data_type goes to, and the data_type that a keyword implies.
RAG_TYPES = {"text": "text", "website": "website", "web_page": "website"}
RAG_TYPES |= dict.fromkeys("file pdf_file text_file csv json xml mdx directory".split(), "path")
RAG_KEYWORDS = {"source": "", "url": "website", "website": "website"}
RAG_KEYWORDS |= dict.fromkeys(("path", "file_path", "directory_path"), "file")
# The built-in tools that a JSONC project gets for a class's bare name.
BUILT_IN = {
    "read_file": "FileReadTool",
    "write_file": "FileWriterTool",
    "list_directory": "DirectoryReadTool",
    "fetch_url": "ScrapeWebsiteTool",
    "web_search": "SerperDevTool",
}


def renamed(arguments: Mapping[str, Any], names: Mapping[str, str]) -> Message:
    return {names.get(name, name): value for name, value in arguments.items()}


class StockTool(BaseTool):
    TYPE = ""
    _has_twin = False  # crew has made one, for an agent.

    def __init__(self, first: Any = None, /, **given: Any) -> None:
        if first is not None:
            given[TWINS[self.TYPE].first_setting] = first
        super().__init__(**given)

    def describe(self) -> Message:
        settings = self.declared() | self.chosen()
        if self.name == TWINS[self.TYPE].name:  # Then the model sees the name that crew has for it.
            del settings["name"]
        if run.has_moved():
            settings |= self.moved(settings)
        if "cache_function" in settings:
            settings["cacheable"] = not settings.pop("cache_function")
        if "args_schema" in settings:  # It has been filled in for a subclass's own _run().
            del settings["args_schema"]
        return {"tool_type": self.TYPE, **as_data(settings)}

    def declared(self) -> Message:
        """A subclass that does no work of its own has only settings for fields."""
        kinds = type(self).__mro__
        own = kinds[: kinds.index(stock_class(self.TYPE))] if self.is_unchanged() else ()
        names = [name for kind in own for name in vars(kind) if name[0].islower()]
        values = {name: getattr(self, name) for name in names if name != "model_config"}
        return {k: v for k, v in values.items() if v is not None and not callable(v)}

    def moved(self, settings: Message) -> Message:
        """What makes a file tool start from the folder that the project has changed to."""
        if self.TYPE in ("FileReadTool", "FileWriterTool"):
            return {"base_dir": run.path_for_crew(settings.get("base_dir", "."))}
        if self.TYPE == "DirectoryReadTool" and "directory" in settings:
            return {"directory": run.path_for_crew(settings["directory"])}
        if self.TYPE == "DirectoryReadTool":
            run.warn(f"{self._place}: this tool's paths start at {run.working_folder}, as before")
        return {}

    def is_unchanged(self) -> bool:
        return type(self)._run is StockTool._run and type(self).run is StockTool.run

    def in_crewais_words(self, arguments: Message) -> Message:
        return renamed(arguments, TWINS[self.TYPE].arguments)

    def in_our_words(self, arguments: Message) -> Message:
        pairs = TWINS[self.TYPE].arguments.items()
        return renamed(arguments, {"search_query": "query"} | {its: ours for ours, its in pairs})

    def run(self, *args: Any, **kwargs: Any) -> Any:
        return self._run(*args, **kwargs)

    def _run(self, *args: Any, **kwargs: Any) -> Any:
        owner = {
            "tools": [self.describe()],
            "$place": self._place,
            "$variables": run.changed_variables(),
        }
        arguments = self.in_our_words(kwargs)
        if len(args) > 1:
            refuse(Lacking(f"a call of {self.TYPE} with several arguments by position"))
        if args:
            arguments[next(iter(TWINS[self.TYPE].arguments))] = args[0]
        return run.ask("use_stock_tool", owner=owner, arguments=as_data(arguments))["text"]


class SearchTool(StockTool):
    _added: tuple[tuple[str, Any], ...] = ()  # Each source, after the setting that it belongs in.

    def add(self, source: Any, **_: Any) -> None:
        self._keep(SEARCHED[self.TYPE], source)

    def _keep(self, setting: str, source: Any) -> None:
        if self._has_twin and in_callback.get():
            run.warn(f"{place()}: a crew that is running does not search what is added now")
        self._added += ((setting, as_source(setting, as_data(source))),)

    def describe(self) -> Message:
        described, first = super().describe(), SEARCHED[self.TYPE]
        if described.get(first):
            described[first] = [as_source(first, source) for source in as_list(described[first])]
        for setting, source in self._added:
            described[setting] = [*as_list(described.get(setting)), source]
        return described


def as_source(setting: str, source: Any) -> Any:
    return source if setting in ("website", "text") else located(source)


def kind_of_source(source: str, data_type: Any) -> str:
    """The setting of a RagTool that it belongs in."""
    named = str(getattr(data_type, "__name__", None) or as_data(data_type) or "").lower()
    if named and named not in RAG_TYPES:
        refuse(Lacking(f"RagTool with the data_type {named}"))
    if named != "text" and source.startswith(("http://", "https://")):
        return "website"
    looks_like_file = re.fullmatch(r".*\.(pdf|txt|csv|json|xml|docx|mdx?)", source, re.IGNORECASE)
    return RAG_TYPES.get(named, "path" if looks_like_file or os.path.exists(source) else "text")


class RagTool(SearchTool):
    def add(self, *sources: Any, data_type: Any = None, metadata: Any = None, **named: Any) -> None:
        for source in sources:
            self._add_one(source, data_type)
        for name, source in named.items():
            if name not in RAG_KEYWORDS:
                refuse(Lacking(f"RagTool.add() with {name}"))
            if source:
                self._add_one(source, data_type or RAG_KEYWORDS[name])

    def _add_one(self, source: Any, data_type: Any) -> None:
        text = source.get("source", source.get("content")) if isinstance(source, dict) else source
        if not isinstance(text, (str, os.PathLike)):
            refuse(Lacking(f"RagTool.add() with such a {type(source).__name__}"))
        self._keep(kind_of_source(str(text), data_type), str(text))


@functools.cache
def stock_class(name: str) -> type:
    base = RagTool if name == "RagTool" else SearchTool if name in SEARCHED else StockTool
    return type(name, (base,), {"TYPE": name, "name": TWINS[name].name})


def twin_called(kind: str, name: str, tools: list[BaseTool]) -> StockTool | None:
    """The object behind a tool of crew's, by its class and the name that the model has for it."""
    kind = BUILT_IN.get(kind, kind)
    if kind not in TWINS:
        return None
    alike = [tool for tool in tools if isinstance(tool, StockTool) and tool.TYPE == kind]
    found = [tool for tool in alike if wire_name(tool.name) == name]
    found += [tool for tool in alike if tool.name == TWINS[kind].name]
    return found[0] if found else stock_class(kind)()


# ---- MCP ----


def describe_server(server: Any) -> Any:
    """A URL, a dict, or an object such as StdioServerParameters, as an entry of `mcps`."""
    if isinstance(server, str):
        return server
    names = "command args env cwd url headers transport streamable tool_filter".split()
    if isinstance(server, dict):
        values = {name: server.get(name) for name in names}
    else:
        values = {name: getattr(server, name, None) for name in names}
    if type(server).__name__ == "MCPServerSSE":
        values["transport"] = "sse"
    if values["command"] and run.has_moved():
        values["cwd"] = os.path.abspath(values["cwd"] or ".")
    if callable(values["tool_filter"]):
        refuse(Lacking("a function as an MCP server's tool_filter"))
    return {name: as_data(value) for name, value in values.items() if value is not None}


def create_static_tool_filter(
    allowed_tool_names: Iterable[str] | None = None, blocked_tool_names: Iterable[str] | None = None
) -> Message:
    return {
        "type": "static",
        "allowed_tool_names": list(allowed_tool_names or []),
        "blocked_tool_names": list(blocked_tool_names or []),
    }


class ToolCollection(list[BaseTool]):
    """A list that can be asked by name too."""

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return {tool.name.lower(): tool for tool in self}[key.lower()]
        return super().__getitem__(key)

    def filter_by_names(self, names: Iterable[str] | None = None) -> ToolCollection:
        wanted = [name.lower() for name in names or []]
        return ToolCollection(tool for tool in self if not wanted or tool.name.lower() in wanted)

    def filter_where(self, keep: Any) -> ToolCollection:
        return ToolCollection(filter(keep, self))


class McpTool(Tool):
    """`server` is its server's entry."""


def tools_of_server(parameters: Any, seconds: float) -> list[BaseTool]:
    server = describe_server(parameters)
    if "url" in server:
        server.setdefault("transport", "sse")  # The adapter's default.

    def call(name: str, /, **given: Any) -> Any:
        return run.ask("use_server", server=server, name=name, arguments=given)["text"]

    reply = run.ask("list_tools", server=server | {"$start_ms": round(seconds * 1000)})
    return [
        McpTool(
            func=functools.partial(call, listed["name"]),
            name=listed["name"],
            description=listed["description"],
            args_schema=listed["parameters"],
            server=server,
        )
        for listed in reply["tools"]
    ]


class MCPServerAdapter(Settings):
    """crew starts each server once, and ends it when it ends itself."""

    def __init__(self, serverparams: Any, *tool_names: str, connect_timeout: int = 0) -> None:
        servers = serverparams if isinstance(serverparams, list) else [serverparams]
        offers = (tools_of_server(server, connect_timeout or 0) for server in servers)
        tools = ToolCollection(tool for offer in offers for tool in offer)
        super().__init__(tools=tools.filter_by_names(tool_names))

    def start(self) -> None:
        pass

    def stop(self) -> None:
        pass

    def __enter__(self) -> Any:
        return self.tools

    def __exit__(self, *_: object) -> None:
        pass


class MCPServerStdio(Configuration):
    pass


class MCPServerHTTP(Configuration):
    pass


class MCPServerSSE(Configuration):
    pass
