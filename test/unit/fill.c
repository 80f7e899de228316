/* Filling a project's placeholders with its inputs. */
#include "check.h"
#include "project/project.h"

static const Fault *fill(Arena *a, const char *text, const char *file, const char *inputs,
                         Project *filled)
{
	AgentSpec agent = { .role = str_c(text) };
	TaskSpec task = { .name = S("t"),
		          .description = str_c(text),
		          .agent = &agent,
		          .output_file = str_c(file) };
	Project project = { .agents = { &agent, 1 },
		            .tasks = { &task, 1 },
		            .manager = &agent,
		            .defaults = json_try(a, S("{\"d\":\"default\",\"a\":\"loses\"}")) };
	return project_fill(a, &project, json_try(a, str_c(inputs)), filled);
}

TEST(fill_replaces_placeholders_once_and_prints_as_python_does)
{
	static const char *const cases[][3] = {
		{ "{a} {d} {x-1}", "{\"a\":\"{d}\",\"x-1\":2.5}", "{d} default 2.5" },
		{ "{{a}} {\"k\": 1} { a } {1} {a.b} {} {a", "{\"a\":\"X\"}",
		  "{X} {\"k\": 1} { a } {1} {a.b} {} {a" },
		{ "{a}", "{\"a\":[\"p\",{\"q\":true},null,\"it's\",\"\\n\\\\\"]}",
		  "['p', {'q': True}, None, \"it's\", '\\n\\\\']" },
		{ "{a}{current_year}", "{\"a\":\"\",\"current_year\":1999}", "1999" },
	};
	for (size_t i = 0; i < COUNT(cases); i++) {
		Project filled;
		CHECK_OK(fill(a, cases[i][0], "", cases[i][1], &filled));
		CHECK_STR(filled.tasks.at->description, cases[i][2]);
		CHECK_STR(filled.tasks.at->agent->role, cases[i][2]);
		CHECK_STR(filled.manager->role, cases[i][2]);
	}
}

TEST(fill_names_all_that_is_missing_but_knows_the_date)
{
	Project filled;
	CHECK_FAULT(fill(a, "{x} {current_date} {y} {x}", "{z}", "{}", &filled), FAULT_USAGE,
	            "inputs: x, y, z (");
	CHECK_OK(fill(a, "{current_year}{current_date}", "", "", &filled));
	CHECK_INT(filled.tasks.at->description.n, 14);
}

TEST(fill_keeps_output_files_below_the_working_folder)
{
	static const char *const outside[] = {
		"../x", "/etc/x", "a/../../x", "", "a/", "a\\u0000"
	};
	Project filled;
	for (size_t i = 0; i < COUNT(outside); i++) {
		const char *inputs = str_z(a, str_fmt(a, "{\"a\":\"%s\"}", outside[i]));
		CHECK_FAULT(fill(a, "", "{a}", inputs, &filled), FAULT_CONFIG, "working folder");
	}
	CHECK_OK(fill(a, "", "out/{a}.md", "{\"a\":\"wait...\"}", &filled));
}
