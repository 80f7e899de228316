/* The input is a crew.py, beside a crew of two agents and two tasks; a script; a pyproject.toml. */
#include "fuzz.h"
#include "project/survey.h"

static void read_as_script(Loader *l, Source source)
{
	Module module = { .source = source, .is_entry = true };
	Survey survey = { .l = l };
	PythonStatement statement;
	while (python_take_statement(&source.text, &statement))
		PUSH(l->a, &module.statements, statement);
	PUSH(l->a, &survey.modules.all, &module);
	signs_check(&survey, &module);
	kickoffs_trace(l->a, &survey.modules, S("run"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	Arena a = { 0 };
	Project project = { .folder = S(".") };
	Source source = { S("crew.py"), { (const char *)data, size } };
	Loader l = {
		.a = &a,
		.project = &project,
		.classic = true,
		.crew = json_try(&a, S("{}")),
		.agents = json_try(&a, S("{\"a\": {\"allow_delegation\": true}, \"b\": {}}")),
		.tasks = json_try(&a,
		                  S("{\"s\": {\"agent\": \"a\"}, \"t\": {\"context\": [\"s\"]}}")),
	};
	PUSH(&a, &l.sources, source);
	python_scan(&l, source.text);
	read_as_script(&l, source);
	pyproject_read(source.text);
	if (l.problems.n && !str_starts(l.problems.at[0], "crew.py:"))
		abort();
	arena_free(&a);
	return 0;
}
