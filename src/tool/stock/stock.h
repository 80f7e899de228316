/* CrewAI's stock tools, each made from its class's name and its constructor's arguments. */
#ifndef TOOL_STOCK_H
#define TOOL_STOCK_H

#include "tools.h"

typedef struct {
	Str class_name;
	const Json *arguments; /* Those of this class: an object, which must outlive the tool. */
	const Json *env;       /* The project's .env, or NULL. */
	bool whole;            /* Its result is no model's to read, so it is not to be cut. */
} StockTool;

typedef struct {
	const char *class_name;
	const char *name; /* Of the tool, unless the project gives it another. */
	bool is_builtin;  /* The class's bare name stands for the built-in tool of that name. */
	/* Starts nothing and needs no key. FAULT_CONFIG names an argument that cannot be obeyed. */
	const Fault *(*check)(Arena *a, const StockTool *stock);
	const Fault *(*add)(Arena *a, Run *run, const ToolPolicy *policy, Toolset *set,
	                    const StockTool *stock);
	/* In place of `add`, if it searches documents: the argument that names them. */
	const char *searches;
	bool mixes_sources; /* It also takes `website` and `text`, and no source in a call. */
} StockClass;

/* By FileReadTool, FileRead or file_read, after any module's path. NULL: there is none. */
const StockClass *stock_find(Arena *a, Str written);
Str stock_tool_name(const StockClass *class, const Json *arguments);
Str stock_class_names(Arena *a); /* For a message. */

#endif
