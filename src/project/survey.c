/* What does a project's Python do that its other files do not say? Which of it must be read? */
#include "project/survey.h"

#include "base/file.h"

void survey_object(Survey *s, Weight weight, PythonNeed need, Str at, const char *verb, Str what)
{
	Str text = str_fmt(s->l->a, "Python %s%.*s", verb, FMT(what));
	if (weight == NOTE || s->l->only_python)
		report_python_sign(s->l, need, at.p, text);
	else if (weight == WARN || s->only_warns)
		report_python_warning(s->l, need, at.p, text);
	else
		report_python(s->l, need, at.p, text);
}

/* ---- Judging the modules ---- */

static void check_libraries(Survey *s)
{
	for (size_t i = 0; i < s->modules.missing.n; i++) {
		Str name = s->modules.missing.at[i];
		if (str_has(name, ".tools") || str_has(name, "toolkit") ||
		    str_starts(name, "composio"))
			survey_object(s, NOTE, PYTHON_NEEDED, name, "takes tools from ", name);
	}
	if (s->other_tool.n)
		survey_object(s, NOTE, PYTHON_NEEDED, s->other_tool,
		              "makes a tool that crew lacks: ", s->other_tool);
	if (s->any_call.n && s->any_crew.n)
		survey_object(s, NOTE, PYTHON_NEEDED, s->any_call, "works beside the crew, with ",
		              s->any_call);
	if (s->modules.too_many)
		survey_object(s, WARN, PYTHON_NEEDED, S(""), "has more imports than are read here",
		              S(""));
}

static void check_kickoffs(Survey *s)
{
	Doings doings = kickoffs_trace(s->l->a, &s->modules, s->function);
	Str after = doings.effect_after_kickoff;
	if (doings.second_kickoff.n)
		survey_object(s, WARN, PYTHON_NEEDED, doings.second_kickoff,
		              "may kick off more than once", S(""));
	else if (after.n)
		survey_object(s, WARN, PYTHON_NEEDED, after, "goes on after the crew, with ",
		              after);
	else if (s->any_kickoff.n && !doings.kickoff.n)
		survey_object(s, WARN, PYTHON_NEEDED, s->any_kickoff, "decides when to kick off",
		              S(""));
}

static void check_all(Survey *s)
{
	modules_add(&s->modules, path_join(s->l->a, s->l->package, S("__init__.py")));
	modules_follow_imports(&s->modules);
	for (size_t i = 0; i < s->modules.all.n; i++)
		signs_check(s, s->modules.all.at[i]);
	check_libraries(s);
	check_kickoffs(s);
}

/* ---- Choosing them ---- */

static bool take_as_entry(Module *module)
{
	if (module)
		module->is_entry = true;
	return module != NULL;
}

/* The package, the project's folder, and the packages in its src. */
static StrList folders_of(Loader *l)
{
	StrList folders = { 0 };
	StrList names = { 0 };
	Str src = path_join(l->a, l->project->folder, S("src"));
	str_push(l->a, &folders, l->package);
	str_push(l->a, &folders, l->project->folder);
	if (!file_is_folder(l->a, src))
		return folders;
	str_push(l->a, &folders, src);
	report_fault(l, file_list(l->a, src, &names));
	for (size_t i = 0; i < names.n; i++)
		if (file_is_folder(l->a, path_join(l->a, src, names.at[i])))
			str_push(l->a, &folders, path_join(l->a, src, names.at[i]));
	return folders;
}

/* What `crewai run` would call; else main.py. */
static bool find_entry(Survey *s, const StrList *folders)
{
	Str name;
	if (str_cut(s->l->pyproject.script, ":", &name, &s->function) &&
	    take_as_entry(modules_add_named(&s->modules, name)))
		return true;
	for (size_t i = 0; i < folders->n; i++) {
		Module *module =
			modules_add(&s->modules, path_join(s->l->a, folders->at[i], S("main.py")));
		/* Some tools leave one that only says hello. */
		if (module && str_has(module->source.text, "import"))
			return take_as_entry(module);
	}
	return false;
}

/* With no entry, any script that could run a crew may be the one that people start. */
static void add_scripts(Survey *s, const StrList *folders)
{
	Loader *l = s->l;
	for (size_t i = 0; i < folders->n; i++) {
		StrList paths = modules_in_folder(l, folders->at[i]);
		for (size_t j = 0; j < paths.n; j++) {
			Source source;
			if (file_is_folder(l->a, paths.at[j]) ||
			    file_read_text(l->a, paths.at[j], PROJECT_MAX_FILE, l->deadline,
			                   &source))
				continue;
			bool builds = str_has(source.text, "crewai") && !s->has_crew_class;
			if (builds || str_has(source.text, "kickoff"))
				take_as_entry(modules_add(&s->modules, paths.at[j]));
		}
	}
}

/* It is in crew.py, or in a flow in some other file beside the config folder. */
static void add_crew_classes(Survey *s, bool yaml_is_read)
{
	Loader *l = s->l;
	Str usual = path_join(l->a, l->package, S("crew.py"));
	bool has_usual = file_exists(l->a, usual);
	StrList paths = { 0 };
	if (has_usual)
		str_push(l->a, &paths, usual);
	else
		paths = modules_in_folder(l, l->package);
	for (size_t i = 0; i < paths.n; i++) {
		Source source;
		if (!source_read(l, paths.at[i], &source) ||
		    !(has_usual || str_has(source.text, "\n@CrewBase")))
			continue;
		Module *module = modules_add(&s->modules, paths.at[i]);
		if (!module)
			continue;
		module->has_crew_class = s->has_crew_class = true;
		if (yaml_is_read)
			python_scan(l, module->source.text);
	}
}

void survey_beside_files(Loader *l, bool files_are_read)
{
	Survey s = { .l = l, .modules = modules_new(l), .only_warns = !l->classic };
	StrList folders = folders_of(l);
	if (l->classic)
		add_crew_classes(&s, files_are_read);
	if (!find_entry(&s, &folders) && l->classic) {
		s.only_warns = s.has_crew_class;
		add_scripts(&s, &folders);
	}
	check_all(&s);
	if (l->classic && !s.has_crew_class && !s.objected_to_building && s.any_kickoff.n)
		survey_object(&s, WARN, PYTHON_NEEDED, s.any_kickoff,
		              "runs a crew that is made elsewhere", S(""));
	l->project->code_has_inputs = s.any_kickoff.n > 0;
}

static void refuse_all_python(Survey *s)
{
	if (!s->any_crew.n)
		report_python_sign(s->l, PYTHON_NEEDED, NULL, S("Python makes no Crew to export"));
	report_python(s->l, PYTHON_TO_EXPORT, s->any_crew.p, S("the crew is written in Python"));
}

bool survey_folder(Loader *l)
{
	Survey s = { .l = l, .modules = modules_new(l) };
	StrList folders = folders_of(l);
	l->only_python = true;
	if (find_entry(&s, &folders))
		check_all(&s);
	if (!s.uses_crewai) {
		add_scripts(&s, &folders);
		check_all(&s);
	}
	if (s.uses_crewai)
		refuse_all_python(&s);
	return s.uses_crewai;
}

void survey_script(Loader *l, Str path, Str name)
{
	Survey s = { .l = l, .modules = modules_new(l), .function = name };
	l->only_python = true;
	str_push(l->a, &s.modules.roots, path_join(l->a, l->package, S("..")));
	if (!take_as_entry(modules_add(&s.modules, path))) {
		if (!l->problems.n)
			report_problem(l, NULL, "there is no such file");
		return;
	}
	check_all(&s);
	refuse_all_python(&s);
}
