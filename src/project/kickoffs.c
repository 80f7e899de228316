/*
 * How often does the entry kick a crew off, and does it go on afterwards? Calls are followed by
 * name alone, and every branch counts as taken, so this errs towards seeing more than happens.
 */
#include "project/modules.h"

#define MAX_CALL_DEPTH 40

/* These show a result or end the program, as `crew run` does itself; or they are no calls. */
#define HARMLESS                                                                                 \
	"print pprint str repr len format join strip upper lower title replace split get items " \
	"type isinstance hasattr getattr int float round list dict dumps to_dict model_dump "    \
	"model_dump_json exit run now time strftime info debug warning error exception "         \
	"print_exc resolve absolute abspath exists Path Markdown display dedent "                \
	"if elif in not and or return raise except await"

typedef struct {
	const Module *module;
	size_t first;  /* Statement. */
	size_t indent; /* It ends before the first that has less than this. */
} Block;

/* All that have one name. */
typedef struct {
	LIST(Block) bodies;
	size_t begun;
	Doings doings;
} Function;

typedef struct {
	Index *functions;
	int depth;
} Tracer;

static Doings trace_block(Tracer *t, Block body);

bool kickoffs_is_one(Str method)
{
	return str_starts(method, "kickoff") || str_starts(method, "akickoff");
}

/* Adds what happens later. */
static void append(Doings *all, Doings next, bool in_loop)
{
	if (all->kickoff.n)
		next.effect_after_kickoff = next.effect;
	if (all->kickoff.n || in_loop)
		next.second_kickoff = next.kickoff;
	all->kickoff = str_or(all->kickoff, next.kickoff);
	all->second_kickoff = str_or(all->second_kickoff, next.second_kickoff);
	all->effect = str_or(all->effect, next.effect);
	all->effect_after_kickoff = str_or(all->effect_after_kickoff, next.effect_after_kickoff);
}

/* Each body is traced once. Of those with one name, the first that kicks off stands for all. */
static Doings trace_function(Tracer *t, Function *function)
{
	while (function->begun < function->bodies.n && t->depth < MAX_CALL_DEPTH) {
		t->depth++;
		Doings doings = trace_block(t, function->bodies.at[function->begun++]);
		t->depth--;
		if (doings.kickoff.n || (!function->doings.kickoff.n && doings.effect.n))
			function->doings = doings;
	}
	return function->doings;
}

static Doings trace_call(Tracer *t, Str name, bool is_method)
{
	Function *function = index_get(t->functions, name);
	Doings doings = function ? trace_function(t, function) : (Doings){ 0 };
	/* A class may have a kickoff of its own, around CrewAI's. */
	if (is_method && kickoffs_is_one(name) && !doings.kickoff.n)
		return (Doings){ .kickoff = name };
	if (function || str_among(name, HARMLESS) || str_ends(name, "Error") ||
	    str_ends(name, "Exception"))
		return doings;
	return (Doings){ .effect = name };
}

static bool has_loop(Str text)
{
	for (Str token; (token = python_take_token(&text)).n;)
		if (str_among(token, "for while"))
			return true;
	return false;
}

static Doings trace_statement(Tracer *t, Str text)
{
	Doings all = { 0 };
	Str previous = { 0 };
	Str enclosing = { 0 }; /* An effect whose arguments we are in, so it happens after them. */
	size_t depth = 0;      /* Of parentheses, within that. */
	for (Str token; (token = python_take_token(&text)).n; previous = token) {
		Str rest = text;
		if (enclosing.n && str_is(token, "("))
			depth++;
		if (enclosing.n && str_is(token, ")") && --depth == 0)
			enclosing = S("");
		bool is_called = str_made_of(token, "_") && python_take_if(&rest, "(");
		/* By its name alone, subprocess.run would pass for asyncio's or the project's. */
		if (!is_called && !(str_is(token, "subprocess") && python_take_if(&rest, ".")))
			continue;
		Doings call = trace_call(t, token, str_is(previous, "."));
		if (call.kickoff.n)
			call.effect_after_kickoff = str_or(call.effect_after_kickoff, enclosing);
		else
			enclosing = str_or(enclosing, call.effect);
		/* The kickoff's own arguments are made before it. */
		if (all.kickoff.n && !call.kickoff.n)
			continue;
		append(&all, call, false);
	}
	return all;
}

static bool starts_definition(Str text)
{
	python_take_if(&text, "async");
	return python_take_if(&text, "def class");
}

static Doings trace_block(Tracer *t, Block body)
{
	Doings all = { 0 };
	size_t loop = SIZE_MAX;       /* The indent of the outermost one that we are in, */
	size_t definition = SIZE_MAX; /* and of one that is not run here. */
	for (size_t i = body.first; i < body.module->statements.n; i++) {
		PythonStatement statement = body.module->statements.at[i];
		if (statement.indent < body.indent)
			break;
		if (statement.indent > definition)
			continue;
		definition = starts_definition(statement.text) ? statement.indent : SIZE_MAX;
		if (statement.indent <= loop)
			loop = has_loop(statement.text) ? statement.indent : SIZE_MAX;
		if (definition == SIZE_MAX)
			append(&all, trace_statement(t, statement.text), loop != SIZE_MAX);
	}
	return all;
}

static void index_functions(Arena *a, Tracer *t, const Module *module)
{
	for (size_t i = 0; i < module->statements.n; i++) {
		PythonStatement statement = module->statements.at[i];
		python_take_if(&statement.text, "async");
		if (!python_take_if(&statement.text, "def"))
			continue;
		void **slot = index_slot(a, &t->functions, python_take_token(&statement.text));
		if (!*slot)
			*slot = NEW(a, Function, 1);
		Function *function = *slot;
		PUSH(a, &function->bodies, (Block){ module, i + 1, statement.indent + 1 });
	}
}

static Doings trace_named(Tracer *t, Str name)
{
	Function *function = index_get(t->functions, name);
	return function ? trace_function(t, function) : (Doings){ 0 };
}

Doings kickoffs_trace(Arena *a, const Modules *m, Str function)
{
	Tracer t = { 0 };
	for (size_t i = 0; i < m->all.n; i++)
		index_functions(a, &t, m->all.at[i]);
	Doings doings = trace_named(&t, function);
	for (size_t i = 0; i < m->all.n && !doings.kickoff.n; i++)
		if (m->all.at[i]->is_entry)
			doings = trace_block(&t, (Block){ .module = m->all.at[i] });
	Str usual = S("run main kickoff");
	for (Str name; !doings.kickoff.n && str_next(&usual, ' ', &name);)
		doings = trace_named(&t, name);
	return doings;
}
