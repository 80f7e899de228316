/* The file tools, as the model is told of them. */
#include "tool/builtin.h"
#include "tool/file/files.h"

const BuiltinTool builtin_read_file = {
	.name = "read_file",
	.description =
		"Read a text file, whole or line_count lines from start_line (the first is 1).",
	.parameters = (const ToolParameter[]){ { "path", "string" },
	                                       { "start_line", "integer", .optional = true },
	                                       { "line_count", "integer", .optional = true },
	                                       { 0 } },
	.may = MAY_READ,
	.run = files_run,
	.context = &files_read,
};

const BuiltinTool builtin_write_file = {
	.name = "write_file",
	.description = "Create or replace a text file, making its folders if need be.",
	.parameters =
		(const ToolParameter[]){ { "path", "string" }, { "content", "string" }, { 0 } },
	.may = MAY_WRITE,
	.run = files_run,
	.context = &files_write,
};

const BuiltinTool builtin_edit_file = {
	.name = "edit_file",
	.description =
		"Replace the text `old`, which must occur exactly once in the file, with `new`.",
	.parameters =
		(const ToolParameter[]){
			{ "path", "string" }, { "old", "string" }, { "new", "string" }, { 0 } },
	.may = MAY_WRITE,
	.run = files_run,
	.context = &files_edit,
};

const BuiltinTool builtin_list_directory = {
	.name = "list_directory",
	.description = "List a folder, by default the working folder.",
	.parameters = (const ToolParameter[]){ { "path", "string", .optional = true }, { 0 } },
	.may = MAY_READ,
	.run = files_run,
	.context = &files_list,
};

const BuiltinTool builtin_search_files = {
	.name = "search_files",
	.description = "Find the lines that match a regular expression, in one file or all files "
		       "under a folder (by default the working folder). Start the pattern with "
		       "(?i) to ignore case.",
	.parameters = (const ToolParameter[]){ { "pattern", "string" },
	                                       { "path", "string", .optional = true },
	                                       { 0 } },
	.may = MAY_READ,
	.run = files_run,
	.context = &files_search,
};
