/* Finding the file that an import means, without knowing how the project was installed. */
#include "project/modules.h"

#include "base/file.h"
#include "tool/sandbox/allowed_paths.h"

/* CrewAI's templates have these beside the function that runs the crew. */
#define OTHER_VERBS "train replay test plot run_with_trigger"
#define MAX_MODULES 200
#define MAX_IMPORTS 10000
#define MAX_NAME 255 /* Of a module. */

Modules modules_new(Loader *l)
{
	Modules m = { .l = l };
	str_push(l->a, &m.roots, l->package);
	str_push(l->a, &m.roots, l->project->folder);
	str_push(l->a, &m.roots, path_join(l->a, l->project->folder, S("src")));
	return m;
}

static bool starts_other_verb(PythonStatement statement)
{
	return !statement.indent && python_take_if(&statement.text, "def") &&
	       python_take_if(&statement.text, OTHER_VERBS);
}

static void read_statements(Arena *a, Module *module)
{
	Str text = module->source.text;
	bool skipping = false;
	PythonStatement statement;
	while (python_take_statement(&text, &statement)) {
		if (!skipping || !statement.indent)
			PUSH(a, &module->statements, statement);
		if (!statement.indent)
			skipping = starts_other_verb(statement);
	}
}

Module *modules_add(Modules *m, Str path)
{
	Arena *a = m->l->a;
	Str real;
	if (!file_exists(a, path) || file_is_folder(a, path) || path_resolve(a, path, &real))
		return NULL;
	Module *module = index_get(m->by_path, real);
	if (module)
		return module;
	if (m->all.n == MAX_MODULES)
		m->too_many = true;
	module = NEW(a, Module, 1);
	if (m->too_many || !source_read(m->l, path, &module->source))
		return NULL;
	read_statements(a, module);
	*index_slot(a, &m->by_path, real) = module;
	PUSH(a, &m->all, module);
	return module;
}

/* a.b is a/b.py or a/b/__init__.py. */
static Module *add_below(Modules *m, Str root, Str dotted_name)
{
	Arena *a = m->l->a;
	Buf parts = buf_new(a);
	for (Str part; str_next(&dotted_name, '.', &part);)
		buf_join(&parts, "/", part);
	Str path = parts.n ? path_join(a, root, buf_str(&parts)) : root;
	Module *module = modules_add(m, path_join(a, path, S("__init__.py")));
	if (module || !parts.n)
		return module;
	return modules_add(m, str_fmt(a, "%.*s.py", FMT(path)));
}

Module *modules_add_named(Modules *m, Str dotted_name)
{
	for (size_t i = 0; i < m->roots.n; i++) {
		Module *module = add_below(m, m->roots.at[i], dotted_name);
		if (module)
			return module;
	}
	return NULL;
}

/* From the folder at or above this one that has the package's name. */
static bool add_from_above(Modules *m, Str folder, Str package, Str inside)
{
	for (folder = path_absolute(m->l->a, folder); folder.n > 1; folder = path_folder(folder))
		if (str_eq(path_name(folder), package) && add_below(m, folder, inside))
			return true;
	return false;
}

static bool add_import(Modules *m, const Module *importer, Str name)
{
	if (++m->imports > MAX_IMPORTS)
		m->too_many = true;
	if (m->too_many)
		return true;
	Str folder = path_folder(importer->source.path);
	if (str_eat(&name, ".")) {
		while (str_eat(&name, "."))
			folder = path_join(m->l->a, folder, S(".."));
		return add_below(m, folder, name) != NULL;
	}
	if (str_starts(name, "crewai.") || str_starts(name, "crewai_tools."))
		return true;
	if (add_below(m, folder, name) || modules_add_named(m, name))
		return true;
	Str package, inside;
	if (!str_cut(name, ".", &package, &inside))
		return false;
	if (add_from_above(m, folder, package, inside))
		return true;
	/* The first part may be the package itself, whatever its folder is called here. */
	return str_has(inside, ".") && add_below(m, m->l->package, inside);
}

/* Up to a word that follows a word, as in "a.b import" or "a.b as". */
static Str take_dotted_name(Arena *a, Str *text)
{
	Buf name = buf_new(a);
	for (;;) {
		Str rest = *text;
		Str token = python_take_token(&rest);
		bool wants_word = !name.n || str_ends(buf_str(&name), ".");
		bool is_word = token.n && str_made_of(token, "_") && !str_is(token, "import");
		if (name.n + token.n > MAX_NAME || !(str_is(token, ".") || (wants_word && is_word)))
			return buf_str(&name);
		buf_add(&name, token);
		*text = rest;
	}
}

/* In "from a import b", b may be a module, or just a name in one. */
static void read_from_import(Modules *m, const Module *importer, Str text)
{
	Arena *a = m->l->a;
	Str written = str_trim(text);
	Str name = take_dotted_name(a, &text);
	const char *dot = str_ends(name, ".") ? "" : ".";
	/* With a last dot, so that add_import sees as many parts as with a member. */
	bool found = add_import(m, importer, str_fmt(a, "%.*s%s", FMT(name), dot));
	python_take_if(&text, "import");
	python_take_if(&text, "(");
	while (text.n) {
		Str item = python_take_item(&text);
		Str member = python_take_token(&item);
		if (add_import(m, importer, str_fmt(a, "%.*s%s%.*s", FMT(name), dot, FMT(member))))
			found = true;
	}
	if (!found)
		str_push(a, &m->missing, str_head(written, name.n));
}

static void read_imports(Modules *m, const Module *module)
{
	for (size_t i = 0; i < module->statements.n; i++) {
		Str text = module->statements.at[i].text;
		if (python_take_if(&text, "from")) {
			read_from_import(m, module, text);
		} else if (python_take_if(&text, "import")) {
			while (text.n) {
				Str item = python_take_item(&text);
				add_import(m, module, take_dotted_name(m->l->a, &item));
			}
		}
	}
}

void modules_follow_imports(Modules *m)
{
	for (size_t i = 0; i < m->all.n; i++) /* The list grows meanwhile. */
		read_imports(m, m->all.at[i]);
}

StrList modules_in_folder(Loader *l, Str folder)
{
	StrList names = { 0 };
	StrList paths = { 0 };
	report_fault(l, file_list(l->a, folder, &names));
	for (size_t i = 0; i < names.n; i++)
		if (str_ends(names.at[i], ".py") && !str_starts(names.at[i], "."))
			str_push(l->a, &paths, path_join(l->a, folder, names.at[i]));
	return paths;
}
