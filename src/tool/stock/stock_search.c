/* Reads a search tool's constructor. It opens no file and no connection. */
#include "tool/stock/stock_search.h"

#include "base/secret.h"

#define USUAL_LIMIT 5
#define USUAL_THRESHOLD 600
#define IDLE_ARGUMENTS "summarize collection_name" /* They are about CrewAI's own store. */

static bool read_sources(Arena *a, const Json *value, StrList *sources)
{
	if (value->kind != JSON_ARRAY) {
		str_push(a, sources, json_str(value));
		return json_str(value).n > 0;
	}
	JSON_EACH (item, value)
		if (!read_sources(a, item, sources))
			return false;
	return true;
}

/* The rest of it chooses a store, or a model that would summarise. */
static void read_config(const Json *config, SearchSettings *out)
{
	out->embedder = json_get(config, "embedding_model");
	if (!out->embedder)
		out->embedder = json_get(config, "embedder");
	JSON_EACH (part, config)
		secret_add(json_text(json_get(part, "config"), "api_key"));
}

/* The list that this argument fills, or NULL. */
static StrList *sources_named(const StockClass *class, Str name, SearchSettings *out)
{
	if (!str_is(name, class->searches) &&
	    !(class->mixes_sources && str_among(name, "website text")))
		return NULL;
	if (str_is(name, "website"))
		return &out->pages;
	return str_is(name, "text") ? &out->texts : &out->paths;
}

static const char *read_argument(Arena *a, const StockClass *class, const Json *argument,
                                 SearchSettings *out)
{
	Str name = json_name(argument);
	StrList *sources = sources_named(class, name, out);
	if (sources)
		return read_sources(a, argument, sources) ? NULL : "must be text";
	if (str_is(name, "limit")) {
		out->limit = json_int(argument, 0);
		return out->limit > 0 ? NULL : "must be a whole number from 1";
	}
	if (str_is(name, "similarity_threshold"))
		return str_to_thousandths(json_scalar(argument), &out->threshold)
		               ? NULL
		               : "must be a number such as 0.5";
	return str_among(name, "config " IDLE_ARGUMENTS) ? NULL : "is not supported";
}

const Fault *stock_search_read(Arena *a, const StockTool *stock, SearchSettings *out)
{
	const StockClass *class = stock_find(a, stock->class_name);
	*out = (SearchSettings){ .limit = USUAL_LIMIT, .threshold = USUAL_THRESHOLD };
	read_config(json_get(stock->arguments, "config"), out);
	JSON_EACH (argument, stock->arguments) {
		if (!json_present(argument))
			continue;
		const char *flaw = read_argument(a, class, argument, out);
		if (flaw)
			return fault(a, FAULT_CONFIG, "%.*s: the argument %.*s %s",
			             FMT(stock->class_name), FMT(json_name(argument)), flaw);
	}
	out->is_open = !class->mixes_sources && !out->paths.n && !out->pages.n;
	return NULL;
}

const Fault *stock_search_check(Arena *a, const StockTool *stock)
{
	SearchSettings settings;
	return stock_search_read(a, stock, &settings);
}
