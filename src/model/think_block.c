/* Finding where a think block ends. Only one at the very start of the text counts. */
#include "model/think_block.h"

static Str skip_space(Str text)
{
	while (text.n && char_is_space(text.p[0]))
		text = str_skip(text, 1);
	return text;
}

Str think_block_skip(Str text, size_t *searched)
{
	const Str opening = S("<think>");
	const Str closing = S("</think>");

	/* A text that is shorter than the tag may yet turn out to begin with it. */
	Str start = skip_space(text);
	size_t compared = MIN(start.n, opening.n);
	if (!str_eq(str_head(start, compared), str_head(opening, compared)))
		return start;

	size_t end = *searched + str_find(str_skip(text, *searched), closing);
	if (end == text.n) {
		*searched = text.n - MIN(text.n, closing.n); /* Half of the tag may have come. */
		return S("");
	}
	*searched = end;
	return skip_space(str_skip(text, end + closing.n));
}

Str think_block_remove(Str text)
{
	/* Some templates open the block themselves, so that only its end is in the reply. */
	Str thoughts, answer;
	if (str_cut(text, "\n</think>\n", &thoughts, &answer) && !str_has(thoughts, "<think>"))
		return str_trim(answer);
	size_t searched = 0;
	return str_trim(think_block_skip(text, &searched));
}
