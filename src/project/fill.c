/* Inputs: {name} in a project's texts. */
#include "base/clock.h"
#include "base/date.h"
#include "base/utf8.h"
#include "project/loader.h"

typedef struct {
	Arena *a;
	Index *values, *seen;
	StrList used, missing;
	size_t bytes; /* Put in so far. */
	bool writes;  /* Or only looks for names. */
} Filler;

/* Takes the text up to the next placeholder, and that. False if there is none. */
static bool take_placeholder(Str *text, Str *before, Str *name)
{
	for (Str rest = *text; str_take_until(&rest, "{"), str_eat(&rest, "{");) {
		size_t n = 0;
		while (n < rest.n && str_made_of((Str){ rest.p + n, 1 }, "_-"))
			n++;
		*name = str_take(&rest, n);
		if (n && !char_in(*name->p, "0123456789-") && str_eat(&rest, "}")) {
			*before = str_between(text->p, name->p - 1);
			*text = rest;
			return true;
		}
	}
	return false;
}

bool fill_has_placeholder(Str text)
{
	Str before, name;
	return take_placeholder(&text, &before, &name);
}

bool fill_stays_inside(Str path)
{
	bool inside = path.n && path.p[0] != '/' && !str_ends(path, "/") && !str_has_nul(path);
	for (Str step; inside && str_next(&path, '/', &step);)
		inside = !str_is(step, "..");
	return inside;
}

/* ---- Values, as Python prints them ---- */

static void add_quoted(Buf *out, Str s)
{
	char quote = str_has(s, "'") && !str_has(s, "\"") ? '"' : '\'';
	buf_byte(out, quote);
	for (size_t i = 0; i < s.n; i++) {
		char c = s.p[i];
		if (char_in(c, "\n\r\t"))
			buf_fmt(out, "\\%c", c == '\n' ? 'n' : c == '\r' ? 'r' : 't');
		else if ((unsigned char)c < ' ' || c == 0x7F)
			buf_fmt(out, "\\x%02x", c);
		else
			buf_fmt(out, c == quote || c == '\\' ? "\\%c" : "%c", c);
	}
	buf_byte(out, quote);
}

static void add_python(Buf *out, const Json *value)
{
	static const char words[][6] = {
		[JSON_NULL] = "None", [JSON_FALSE] = "False", [JSON_TRUE] = "True"
	};
	bool object = value->kind == JSON_OBJECT;
	if (value->kind == JSON_STRING) {
		add_quoted(out, value->text);
	} else if (value->kind <= JSON_NUMBER) {
		buf_add(out, value->kind == JSON_NUMBER ? value->text : str_c(words[value->kind]));
	} else {
		buf_byte(out, object ? '{' : '[');
		JSON_EACH (item, value) {
			if (object)
				add_quoted(out, item->key);
			buf_add_c(out, object ? ": " : "");
			add_python(out, item);
			buf_add_c(out, item->next ? ", " : "");
		}
		buf_byte(out, object ? '}' : ']');
	}
}

/* ---- Filling ---- */

static const Json *value_of(Filler *f, Str name)
{
	void **slot = index_slot(f->a, &f->values, name);
	if (!*slot && str_among(name, "current_year current_date"))
		*slot = json_new(
			f->a, JSON_STRING,
			date_format(f->a, date_now(), str_c(str_ends(name, "year") ? "%Y" : "%F")));
	return *slot;
}

static void fill_text(Filler *f, Str *text)
{
	Buf out = buf_new(f->a);
	Str rest = *text, before, name;
	while (take_placeholder(&rest, &before, &name)) {
		const Json *value = value_of(f, name);
		if (index_add(f->a, &f->seen, name)) {
			str_push(f->a, &f->used, name);
			if (!value)
				str_push(f->a, &f->missing, name);
		}
		if (!value || !f->writes || f->bytes > PROJECT_MAX_FILLED)
			continue;
		buf_add(&out, before);
		size_t start = out.n;
		if (value->kind == JSON_STRING)
			buf_add(&out, value->text);
		else
			add_python(&out, value);
		f->bytes += out.n - start;
	}
	if (f->writes && rest.n < text->n) {
		buf_add(&out, rest);
		*text = buf_str(&out);
	}
}

static void fill_agent(Filler *f, AgentSpec *agent)
{
	fill_text(f, &agent->role);
	fill_text(f, &agent->goal);
	fill_text(f, &agent->backstory);
}

static void learn(Filler *f, const Json *inputs)
{
	for (Json *input = json_first(inputs); input; input = input->next)
		*index_slot(f->a, &f->values, input->key) = input;
}

static void fill(Filler *f, const Project *project, const Json *inputs, Project *filled)
{
	learn(f, project->defaults);
	learn(f, inputs);
	AgentSpec *agents = NEW(f->a, AgentSpec, project->agents.n + 1);
	TaskSpec *tasks = NEW(f->a, TaskSpec, project->tasks.n);
	for (size_t i = 0; i < project->agents.n + !!project->manager; i++) {
		agents[i] = i < project->agents.n ? project->agents.at[i] : *project->manager;
		fill_agent(f, &agents[i]);
	}
	for (size_t i = 0; i < project->tasks.n; i++) {
		tasks[i] = project->tasks.at[i];
		if (tasks[i].agent)
			tasks[i].agent = agents + (tasks[i].agent - project->agents.at);
		fill_text(f, &tasks[i].description);
		fill_text(f, &tasks[i].expected_output);
		fill_text(f, &tasks[i].output_file);
	}
	*filled = *project;
	filled->manager = project->manager ? agents + project->agents.n : NULL;
	filled->agents.at = agents;
	filled->tasks.at = tasks;
}

static const Filler *survey(Arena *a, const Project *project, const Json *inputs)
{
	Filler *f = NEW(a, Filler, 1);
	f->a = a;
	fill(f, project, inputs, NEW(a, Project, 1));
	return f;
}

StrList project_inputs(Arena *a, const Project *project)
{
	return survey(a, project, NULL)->used;
}

StrList project_missing_inputs(Arena *a, const Project *project, const Json *inputs)
{
	return survey(a, project, inputs)->missing;
}

Index *project_input_set(Arena *a, const Project *project)
{
	return survey(a, project, NULL)->seen;
}

const Fault *project_fill(Arena *a, const Project *project, const Json *inputs, Project *filled)
{
	const TaskSpec *templates = project->tasks.at;
	Filler f = { a, .writes = true };

	fill(&f, project, inputs, filled);
	Str names = str_join(a, &f.missing, ", ");
	if (names.n)
		return fault(a, FAULT_USAGE, "missing input%s: %.*s (give %s with -i NAME=VALUE)",
		             f.missing.n > 1 ? "s" : "", FMT(names),
		             f.missing.n > 1 ? "each" : "it");
	if (f.bytes > PROJECT_MAX_FILLED)
		return fault_limit(a, S("the text that inputs add"), PROJECT_MAX_FILLED);
	for (size_t i = 0; i < filled->tasks.n; i++) {
		const TaskSpec *task = &filled->tasks.at[i];
		if (templates[i].output_file.n && !fill_stays_inside(task->output_file))
			return fault(a, FAULT_CONFIG,
			             "task %.*s: output_file '%.*s' is not a file below the "
			             "working folder",
			             FMT(task->name), (int)utf8_head(task->output_file, 200).n,
			             task->output_file.p);
	}
	return NULL;
}
