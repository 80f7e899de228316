/* The table of stock tools. */
#include "tool/stock/stock.h"

#include "tool/stock/stock_file.h"
#include "tool/stock/stock_search.h"
#include "tool/stock/stock_web.h"

static const StockClass classes[] = {
	{ "FileReadTool", "read_file", .is_builtin = true, stock_reader_check, stock_reader_add },
	{ "FileWriterTool", "write_file", .is_builtin = true, stock_writer_check,
	  stock_writer_add },
	{ "DirectoryReadTool", "list_directory", .is_builtin = true, stock_lister_check,
	  stock_lister_add },
	{ "ScrapeWebsiteTool", "fetch_url", .is_builtin = true, stock_web_check, stock_web_add },
	{ "SerperDevTool", "web_search", .is_builtin = true, stock_web_check, stock_web_add },
	{ "TavilySearchTool", "tavily_search", .check = stock_web_check, stock_web_add },
	{ "BraveSearchTool", "brave_search", .check = stock_web_check, stock_web_add },
	{ "ExaSearchTool", "exa_search", .check = stock_web_check, stock_web_add },
	{ "FirecrawlSearchTool", "firecrawl_search", .check = stock_web_check, stock_web_add },
	{ "FirecrawlScrapeWebsiteTool", "firecrawl_scrape", .check = stock_web_check,
	  stock_web_add },
	{ "TXTSearchTool", "search_txt", .check = stock_search_check, .searches = "txt" },
	{ "CSVSearchTool", "search_csv", .check = stock_search_check, .searches = "csv" },
	{ "JSONSearchTool", "search_json", .check = stock_search_check, .searches = "json_path" },
	{ "PDFSearchTool", "search_pdf", .check = stock_search_check, .searches = "pdf" },
	{ "DirectorySearchTool", "search_directory", .check = stock_search_check,
	  .searches = "directory" },
	{ "WebsiteSearchTool", "search_website", .check = stock_search_check,
	  .searches = "website" },
	{ "RagTool", "knowledge_base", .check = stock_search_check, .searches = "path",
	  .mixes_sources = true },
};

/* crewai_tools.FileReadTool and file_read_tool both give "fileread". */
static Str fold(Arena *a, Str name)
{
	Buf out = buf_new(a);
	for (size_t i = 0; i < name.n; i++) {
		if (name.p[i] == '.')
			out.n = 0;
		else if (name.p[i] != '_')
			buf_byte(&out, char_lower(name.p[i]));
	}
	return str_without_suffix(buf_str(&out), "tool");
}

const StockClass *stock_find(Arena *a, Str written)
{
	str_eat(&written, "crewai_tools:");
	if (str_has(written, ":")) /* A class in a module of the project's. */
		return NULL;
	Str folded = fold(a, written);
	for (size_t i = 0; i < COUNT(classes); i++)
		if (str_eq(folded, fold(a, str_c(classes[i].class_name))))
			return &classes[i];
	return NULL;
}

Str stock_tool_name(const StockClass *class, const Json *arguments)
{
	if (json_text(arguments, "website_url").n) /* It takes no URL then. */
		return S("read_website_content");
	return str_c(class->name);
}

Str stock_class_names(Arena *a)
{
	Buf names = buf_new(a);
	for (size_t i = 0; i < COUNT(classes); i++)
		buf_join(&names, ", ", str_c(classes[i].class_name));
	return buf_str(&names);
}
