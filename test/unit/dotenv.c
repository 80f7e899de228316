/* Reading .env files. */
#include "format/dotenv.h"
#include "check.h"

TEST(dotenv_reads_as_python_dotenv_does)
{
	static const char *const cases[][3] = {
		{ "# c\n\n export A = x y # c\nB=a#b\nC= #c\nD\n",
		  "{\"A\":\"x y\",\"B\":\"a#b\",\"C\":\"\",\"D\":\"\"}", "" },
		{ "A=\"x\\n\\\"\ny\\q\" # c\n'B'='\\n\\''",
		  "{\"A\":\"x\\n\\\"\\ny\\\\q\",\"B\":\"\\\\n'\"}", "" },
		{ "A=1\nB=${A}${C:-2}$A${A:x}${", "{\"A\":\"1\",\"B\":\"12$A${A:x}${\"}", "" },
		{ "A=1\nmy secret\nB='open\nC=3", "{\"A\":\"1\",\"C\":\"3\"}",
		  "f:2: line ignored: it is not NAME=VALUE" },
		{ "A\xc2\xa0=x\xc2\xa0# c", "{\"A\":\"x\"}", "" },
		{ "URL=http://x/${PATH}", "{}",
		  "f:1: line ignored: ${NAME} can only name an earlier line" },
	};
	for (size_t i = 0; i < COUNT(cases); i++) {
		Json *values;
		Str warning;
		CHECK_OK(
			dotenv_parse(a, (Source){ S("f"), str_c(cases[i][0]) }, &values, &warning));
		CHECK_STR(json_dump(a, values), cases[i][1]);
		CHECK_STR(warning, cases[i][2]);
	}
}

TEST(dotenv_bounds_expansion)
{
	Buf text = { .a = a };
	Json *values;
	Str warning;
	buf_add_c(&text, "A=x\n");
	for (int i = 0; i < 40; i++)
		buf_add_c(&text, "A=${A}${A}\n");
	CHECK_FAULT(dotenv_parse(a, (Source){ S("f"), buf_str(&text) }, &values, &warning),
	            FAULT_LIMIT, "4 MiB");
}
