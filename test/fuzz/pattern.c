/* The first line is a pattern. The rest must get one verdict, whole or in two pieces. */
#include "fuzz.h"
#include "tool/file/matcher.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	Arena a = { 0 };
	Pattern pattern;
	Str text, line;
	size_t end;
	str_cut((Str){ (const char *)data, size }, "\n", &text, &line);
	if (!pattern_parse(&a, text, &pattern)) {
		Matcher *m = matcher_new(&a, &pattern);
		size_t cut = str_find(line, S(" "));
		bool whole = matcher_feed(m, line, true, &end);
		if (end > line.n || whole != (matcher_feed(m, str_head(line, cut), false, &end) ||
		                              matcher_feed(m, str_skip(line, cut), true, &end)))
			abort();
	}
	arena_free(&a);
	return 0;
}
