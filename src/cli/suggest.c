/* Nearness is the edit distance between two words, by the usual table of their prefixes. */
#include "cli/suggest.h"

#define MAX_COMPARED 32    /* Letters of each word. */
#define MIN_ABBREVIATION 3 /* From this length on, the start of a word is one edit from it. */
#define LONG_WORD 5        /* From this length on, two edits are near enough, and not just one. */

/* Edits from x to y: a letter added, dropped or changed, or two swapped. */
static size_t distance(Str x, Str y)
{
	/* edits[i][j] is from the first i letters of x to the first j of y. */
	size_t edits[MAX_COMPARED + 1][MAX_COMPARED + 1];
	for (size_t i = 0; i <= x.n; i++)
		edits[i][0] = i;
	for (size_t j = 0; j <= y.n; j++)
		edits[0][j] = j;
	for (size_t i = 1; i <= x.n; i++) {
		for (size_t j = 1; j <= y.n; j++) {
			size_t least = edits[i - 1][j - 1];
			if (x.p[i - 1] != y.p[j - 1])
				least++;                         /* Changed. */
			least = MIN(least, edits[i - 1][j] + 1); /* Dropped. */
			least = MIN(least, edits[i][j - 1] + 1); /* Added. */
			if (i > 1 && j > 1 && x.p[i - 1] == y.p[j - 2] && x.p[i - 2] == y.p[j - 1])
				least = MIN(least, edits[i - 2][j - 2] + 1); /* Swapped. */
			edits[i][j] = least;
		}
	}
	return edits[x.n][y.n];
}

void suggest_try(Suggestion *best, Str word)
{
	Str typed = str_head(best->typed, MAX_COMPARED);
	bool abbreviates = typed.n >= MIN_ABBREVIATION && str_eq(typed, str_head(word, typed.n));
	size_t edits = 1;
	if (!abbreviates)
		edits = distance(typed, str_head(word, MAX_COMPARED));

	size_t most_edits = typed.n >= LONG_WORD ? 2 : 1;
	if (edits > most_edits)
		return;
	if (!best->word.n || edits < best->distance) {
		best->word = word;
		best->distance = edits;
	}
}
