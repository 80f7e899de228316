/* No project's code runs without --python, a script named outright, or a yes on the terminal. */
#include "cli/setup_python.h"

#include "base/path.h"
#include "cli/console.h"
#include "cli/term/consent.h"

bool setup_python_is_wanted(const Options *o, Str source)
{
	return o->python || python_is_script(source);
}

const Fault *setup_python_ask(Arena *a, const Invocation *inv, Str source, const Fault *refusal)
{
	bool agreed = false;
	TRY(consent_to_python(a, &inv->run, source, refusal->text, &agreed));
	return agreed ? NULL : refusal;
}

/* Of `crew run SOURCE -- ARG…` and `crew new OUT --from SOURCE -- ARG…`. */
static StrList script_arguments(const Options *o)
{
	bool takes_them = o->verb == &verb_table[VERB_RUN] || o->verb == &verb_table[VERB_NEW];
	if (!takes_them || !o->words.n)
		return (StrList){ 0 };
	return (StrList){ .at = o->words.at + 1, .n = o->words.n - 1 };
}

const Fault *setup_python(Arena *a, Invocation *inv, Str source, Project *project,
                          PythonProject **python)
{
	const Options *o = inv->options;
	if (o->ignore_python)
		return fault(a, FAULT_USAGE,
		             "--ignore-python does not go with --python or a script");
	bool is_one_run = o->verb == &verb_table[VERB_RUN] && !o->each.n;
	PythonProject *found = NEW(a, PythonProject, 1);
	TRY(python_locate(a, source, o->python_path, found));
	*project = (Project){ .folder = found->folder,
		              .fingerprint = str_hash(0, path_absolute(a, source)) };
	TRY(project_load_env(a, inv->run.deadline, project));
	for (size_t i = 0; i < project->warnings.n; i++)
		run_warn(&inv->run, "%.*s", FMT(project->warnings.at[i]));
	found->module = o->python_module;
	found->arguments = script_arguments(o);
	found->dotenv = project->env;
	found->config = &o->agents;
	found->jobs = o->jobs;
	found->console = console_open(is_one_run);
	*python = found;
	return NULL;
}
