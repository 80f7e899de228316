/* The regular expressions of search_files, with the C library's as a second opinion. */
#include <regex.h>

#include "check.h"
#include "tool/file/matcher.h"

static Matcher *compile(Arena *a, Str text)
{
	Pattern *pattern = NEW(a, Pattern, 1);
	CHECK_OK(pattern_parse(a, text, pattern));
	return matcher_new(a, pattern);
}

static bool matches(Matcher *m, Str line)
{
	size_t end;
	return matcher_feed(m, line, true, &end);
}

TEST(each_form_of_pattern_matches_one_line_and_not_the_other)
{
	static const char *const cases[][3] = {
		{ "disk full", "the disk full!", "disk  full" },
		{ "ERROR|WARN", "a WARN", "error" },
		{ "(?i)error", "An ErRoR", "err or" },
		{ "(?i)[^a]", "b", "aA" },
		{ "^a.c$", "aéc", "aééc" },
		{ "\\Aa\\z", "a", "aa" },
		{ "^$", "", " " },
		{ "\\bcat\\b", "a cat.", "concat cats écat" },
		{ "\\Bcat", "concat", "cat" },
		{ "\\d{1,3}(\\.\\d{1,3}){3}", "at 10.0.0.12", "10.0.12" },
		{ "^a{2,}$", "aaa", "a" },
		{ "^a{,2}$", "aa", "aaa" },
		{ "^(ab){0}c", "c", "abc" },
		{ "^(?:a|bc)+?$", "abca", "abcb" },
		{ "(?P<n>a)b", "ab", "b" },
		{ "{\"a\":{}", "{\"a\":{}}", "{\"a\":1}" },
		{ "[]-]", "]", "[" },
		{ "[^\\W_]", "é", "_ —" },
		{ "^[\\s\\S]$", "\t", "ab" },
		{ "[[:upper:]][[:digit:]]", "A1", "a1" },
		{ "[а-я]+\\s\\w", "мир 世", "МИР 世" },
		{ "\\x41\\u00e9\\t\\[", "Aé\t[", "Ae\t[" },
		{ "café", "caf\xE9", "cafe" },
	};
	for (size_t i = 0; i < COUNT(cases); i++) {
		Matcher *m = compile(a, str_c(cases[i][0]));
		bool right = matches(m, str_c(cases[i][1])) && !matches(m, str_c(cases[i][2]));
		CHECK_STR(right ? S("") : str_c(cases[i][0]), "");
	}
}

TEST(a_bad_pattern_is_refused_with_the_cause)
{
	static const char *const cases[][2] = {
		{ "f(", "( is not closed" },     { "f)", "never opened" },
		{ "[a", "[ is not closed" },     { "[a-", "[ is not closed" },
		{ "*.log", "follows nothing" },  { "a\\", "ends in" },
		{ "(a)\\1", "back-references" }, { "(?=a)", "look-around" },
		{ "[z-a]", "backwards" },        { "a{3,2}", "backwards" },
		{ "(a{99}){99}", "too much" },   { "a{999999999999}", "too large" },
		{ "[[:nope:]]", "unknown [:" },  { "\\xZ", "hex digits" },
		{ "a\\nb", "line break" },
	};
	Pattern pattern;
	for (size_t i = 0; i < COUNT(cases); i++)
		CHECK_FAULT(pattern_parse(a, str_c(cases[i][0]), &pattern), FAULT_TOOL,
		            cases[i][1]);
	Buf deep = buf_new(a);
	while (deep.n < 4096)
		buf_byte(&deep, '(');
	CHECK_FAULT(pattern_parse(a, buf_str(&deep), &pattern), FAULT_TOOL, "too deeply");
	buf_byte(&deep, '(');
	CHECK_FAULT(pattern_parse(a, buf_str(&deep), &pattern), FAULT_LIMIT, "4 KiB");
}

static unsigned roll(uint64_t *seed, unsigned sides)
{
	*seed = *seed * 6364136223846793005u + 1442695040888963407u;
	return (unsigned)(*seed >> 33) % sides;
}

static void add_random_pattern(Buf *out, uint64_t *seed, int depth)
{
	static const char *const atoms[] = { "a", "b", "c", ".", "[ab]", "[^a]" };
	static const char *const repeats[] = { "", "", "", "*", "+", "?", "{2}", "{0,2}", "{2,}" };
	for (unsigned left = 1 + roll(seed, 3); left--;) {
		if (depth && !roll(seed, 3)) {
			buf_byte(out, '(');
			add_random_pattern(out, seed, depth - 1);
			buf_byte(out, ')');
		} else {
			buf_add_c(out, atoms[roll(seed, COUNT(atoms))]);
		}
		buf_add_c(out, repeats[roll(seed, COUNT(repeats))]);
		buf_add_c(out, left && !roll(seed, 3) ? "|" : "");
	}
}

TEST(random_patterns_agree_with_the_c_library)
{
	uint64_t seed = 1;
	for (int round = 0; round < 300; round++) {
		Buf text = buf_new(a);
		regex_t theirs;
		buf_add_c(&text, "^(");
		add_random_pattern(&text, &seed, 2);
		buf_add_c(&text, round % 4 ? ")$" : ")c");
		Matcher *ours = compile(a, buf_str(&text));
		CHECK(!regcomp(&theirs, str_z(a, buf_str(&text)), REG_EXTENDED | REG_NOSUB));
		for (int i = 0; i < 30; i++) {
			char line[8] = "";
			for (unsigned n = roll(&seed, sizeof line); n--;)
				line[n] = (char)('a' + roll(&seed, 3));
			bool agree =
				matches(ours, str_c(line)) == !regexec(&theirs, line, 0, NULL, 0);
			CHECK_STR(agree ? S("") : str_fmt(a, "%.*s on %s", FMT(text), line), "");
		}
		regfree(&theirs);
	}
}

/* The pattern has 4096 states, and it would take a backtracking matcher for ever. */
TEST(more_states_than_are_remembered_still_match_rightly)
{
	Matcher *m = compile(a, S("^((a|b)*)*a[ab]{11}$"));
	uint64_t seed = 2;
	for (int round = 0; round < 40; round++) {
		char line[200];
		size_t end;
		for (size_t i = 0; i < sizeof line; i++)
			line[i] = (char)('a' + roll(&seed, 2));
		CHECK(!matcher_feed(m, (Str){ line, 195 }, false, &end));
		CHECK_INT(matches(m, (Str){ line + 195, 5 }), line[sizeof line - 12] == 'a');
	}
}
