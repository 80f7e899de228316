/* The input is a crew.py, beside a crew of two agents and two tasks. */
#include "formats.h"
#include "project/loader.h"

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
	if (l.problems.n && !str_starts(l.problems.at[0], "crew.py:"))
		abort();
	arena_free(&a);
	return 0;
}
