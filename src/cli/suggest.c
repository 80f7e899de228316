#include "cli/suggest.h"

#define LONGEST 32

/* Edits from x to y: a letter added, dropped or changed, or two swapped. */
static size_t distance(Str x, Str y)
{
	unsigned char d[LONGEST + 1][LONGEST + 1];
	for (size_t i = 0; i <= x.n; i++) {
		for (size_t j = 0; j <= y.n; j++) {
			int least = (int)(i + j);
			if (i && j)
				least = MIN(MIN(d[i - 1][j], d[i][j - 1]) + 1,
				            d[i - 1][j - 1] + (x.p[i - 1] != y.p[j - 1]));
			if (i > 1 && j > 1 && x.p[i - 1] == y.p[j - 2] && x.p[i - 2] == y.p[j - 1])
				least = MIN(least, d[i - 2][j - 2] + 1);
			d[i][j] = (unsigned char)least;
		}
	}
	return d[x.n][y.n];
}

void suggest_try(Suggestion *best, Str word)
{
	Str typed = str_head(best->typed, LONGEST);
	bool shortened = typed.n > 2 && str_eq(typed, str_head(word, typed.n));
	size_t edits = shortened ? 1 : distance(typed, str_head(word, LONGEST));
	if (edits < (best->word.n ? best->distance : typed.n < 5 ? 2 : 3)) {
		best->word = word;
		best->distance = edits;
	}
}
