/* A tool searches what its constructor named, or else what each call names. */
#include "crew/search_tools.h"

#include "crew/project_files.h"
#include "crew/shelf.h"
#include "retrieval/passages.h"
#include "tool/builtin.h"
#include "tool/rules/rules.h"
#include "tool/sandbox/allowed_paths.h"
#include "tool/stock/stock_search.h"
#include "tool/web/fetch.h"

typedef struct {
	const StockClass *class;
	const Project *project;
	SearchSettings settings;
	Shelf *shelf;
	Meter *meter; /* Or NULL. */
} Searcher;

static bool is_for_web(const Searcher *self)
{
	return str_is(S("website"), self->class->searches);
}

static bool uses_network(const Searcher *self)
{
	return is_for_web(self) || self->settings.pages.n;
}

/* ---- A call ---- */

static const Fault *add_page(Arena *a, ToolUse use, Str url, Collection *collection)
{
	Str text = S("");
	use.context = &(FetchSettings){ .url = url, .whole = true };
	TRY(fetch_run(a, &use, &text));
	collection_add_text(collection, url, text);
	return NULL;
}

static void add_documents(Arena *a, const Searcher *self, Shelf *shelf)
{
	const SearchSettings *named = &self->settings;
	for (size_t i = 0; i < named->paths.n; i++)
		shelf_add_path(a, shelf, self->project, named->paths.at[i]);
	for (size_t i = 0; i < named->texts.n; i++)
		collection_add_text(shelf->collection, str_fmt(a, "text %zu", i + 1),
		                    named->texts.at[i]);
}

static void empty_for_one_call(Arena *a, Shelf *shelf)
{
	shelf->retrieval.is_lasting = false;
	shelf->names = (StrList){ 0 };
	shelf->collection = collection_new(a, &shelf->retrieval, &shelf->bounds);
}

/* Pages are fetched for each call. */
static const Fault *shelve_with_pages(Arena *a, const ToolUse *use, Shelf *shelf)
{
	const Searcher *self = use->context;
	const StrList *pages = &self->settings.pages;
	empty_for_one_call(a, shelf);
	add_documents(a, self, shelf);
	for (size_t i = 0; i < pages->n; i++) {
		const Fault *f = add_page(a, *use, pages->at[i], shelf->collection);
		if (f) /* The model may well go on, and make something up. */
			run_warn(use->run, "%s: %.*s", self->class->class_name, FMT(f->text));
		TRY(f);
	}
	return NULL;
}

/* What a model names has the file tools' bounds, without the project's folder. */
static const Fault *shelve_what_is_named(Arena *a, const ToolUse *use, Shelf *shelf)
{
	const Searcher *self = use->context;
	Str named = str_trim(json_text(use->arguments, is_for_web(self) ? "url" : "path"));
	shelf->bounds = allowed_paths_list(a, use);
	empty_for_one_call(a, shelf);
	if (is_for_web(self))
		return add_page(a, *use, named, shelf->collection);
	collection_add_path(shelf->collection, named, named);
	return NULL;
}

/* The call's arguments do not name these, so the rules have yet to see them. */
static const Fault *deny_sources(Arena *a, const ToolUse *use)
{
	const Searcher *self = use->context;
	const SearchSettings *named = &self->settings;
	for (size_t i = 0; i < named->paths.n; i++) {
		Str path = project_files_locate(a, self->project, named->paths.at[i]);
		TRY(rules_deny(a, use->policy, use->tool, tools_one_argument(a, "path", path)));
	}
	for (size_t i = 0; i < named->pages.n; i++) {
		Str url = named->pages.at[i];
		TRY(rules_deny(a, use->policy, use->tool, tools_one_argument(a, "url", url)));
	}
	return NULL;
}

static const Fault *run_search(Arena *a, const ToolUse *use, Str *result)
{
	const Searcher *self = use->context;
	TRY(deny_sources(a, use));
	Shelf shelf = *self->shelf;
	if (self->settings.is_open)
		TRY(shelve_what_is_named(a, use, &shelf));
	else if (self->settings.pages.n)
		TRY(shelve_with_pages(a, use, &shelf));
	Meter uncounted = { 0 };
	Budget budget = {
		.run = use->run,
		.meter = self->meter ? self->meter : &uncounted,
		.deadline = use->deadline,
	};
	Query query = {
		.text = json_text(use->arguments, "query"),
		.limit = (size_t)self->settings.limit,
		.threshold = self->settings.threshold,
	};
	Passages found;
	TRY(collection_search(a, shelf.collection, &budget, query, &found));
	*result = passages_as_result(a, found);
	return NULL;
}

void search_tools_charge(Arena *a, Toolset *set, Meter *meter)
{
	for (size_t i = 0; i < set->n; i++) {
		if (set->at[i].run != run_search)
			continue;
		Searcher *own = NEW(a, Searcher, 1);
		*own = *(const Searcher *)set->at[i].context;
		own->meter = meter;
		set->at[i].context = own;
	}
}

/* ---- The constructor ---- */

/* A rule is held against what is searched, and not against the query too. */
static const Json *target_of(Arena *a, const void *context, const Json *arguments)
{
	const char *name = is_for_web(context) ? "url" : "path";
	Str named = str_trim(json_text(arguments, name));
	return named.n ? tools_one_argument(a, name, named) : arguments;
}

static Str describe_sources(Arena *a, const Searcher *self)
{
	if (self->settings.is_open)
		return is_for_web(self) ? S("a web page") : S("a file or a folder");
	Buf all = buf_new(a);
	buf_add(&all, str_join(a, &self->shelf->names, ", "));
	for (size_t i = 0; i < self->settings.pages.n; i++)
		buf_join(&all, ", ", self->settings.pages.at[i]);
	if (self->settings.texts.n || !all.n)
		buf_join(&all, ", ", S("the project's texts"));
	return buf_str(&all);
}

static Tool offer(Arena *a, const Searcher *self)
{
	bool web = is_for_web(self);
	ToolParameter *parameters = NEW(a, ToolParameter, 3);
	parameters[0] = (ToolParameter){ "query", "string", .aliases = "search_query q" };
	if (self->settings.is_open)
		parameters[1] = (ToolParameter){ web ? "url" : "path", "string", .is_path = !web,
			                         .aliases = self->class->searches };
	Str what = describe_sources(a, self);
	Str description =
		str_fmt(a, "Find the passages that best match a query, in %.*s.", FMT(what));
	BuiltinTool builtin = {
		.name = self->class->name,
		.description = description.p,
		.parameters = parameters,
		.may = (uses_network(self) ? MAY_NET : 0) | (web ? 0 : MAY_READ | READS_TREES),
		.run = run_search,
		.context = self,
	};
	Tool tool = builtin_tool(a, &builtin);
	tool.target = (ToolTarget){ target_of, self };
	return tool;
}

static const Fault *prepare(Arena *a, Run *run, const Crew *crew, Searcher *self)
{
	const ToolPolicy *policy = &crew->config->policy;
	if (uses_network(self) && policy->sandbox != SANDBOX_OFF && !policy->allow_net)
		return fault(a, FAULT_CONFIG, "in a sandbox it needs --allow-net");
	TRY(shelf_new(a, run, crew, self->settings.embedder, &self->shelf));
	add_documents(a, self, self->shelf);
	if (self->settings.paths.n || self->settings.texts.n)
		return collection_check(a, self->shelf->collection, run, run->deadline);
	if (!self->settings.is_open && !uses_network(self))
		run_warn(run, "%s has nothing to search", self->class->class_name);
	return NULL;
}

const Fault *search_tools_add(Arena *a, Run *run, const Crew *crew, const StockTool *stock,
                              Toolset *set)
{
	Searcher *self = NEW(a, Searcher, 1);
	self->class = stock_find(a, stock->class_name);
	self->project = crew->project;
	TRY(stock_search_read(a, stock, &self->settings));
	TRY(fault_in(a, prepare(a, run, crew, self), "%s", self->class->class_name));
	PUSH(a, set, offer(a, self));
	return NULL;
}
