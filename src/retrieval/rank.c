/* The two kinds of score are each stretched to run from 0 to 1, and then averaged. */
#include "retrieval/rank.h"

#include "base/wait.h"
#include "retrieval/embedder.h"

static float highest(const float *values, size_t n, float at_least)
{
	for (size_t i = 0; i < n; i++)
		at_least = MAX(at_least, values[i]);
	return at_least;
}

static float share(float part, float whole)
{
	return whole > 0 ? part / whole : 0;
}

static void fuse(Arena *a, Ranking *r, size_t n)
{
	r->scores = NEW(a, float, n);
	float best = highest(r->words, n, 0);
	for (size_t i = 0; i < n; i++)
		r->scores[i] = share(r->words[i], best);
	if (!r->cosines)
		return;
	/* A cosine of 0 or less is no likeness; but some models never come near that. */
	float floor = n > 1 ? 1 : 0;
	for (size_t i = 0; i < n; i++)
		floor = MIN(floor, MAX(r->cosines[i], 0));
	float nearest = highest(r->cosines, n, 0);
	for (size_t i = 0; i < n; i++)
		r->scores[i] =
			(r->scores[i] + share(MAX(r->cosines[i] - floor, 0), nearest - floor)) / 2;
}

static Str text_of_chunk(Arena *a, void *index, size_t number)
{
	return word_index_chunk(a, index, number).text;
}

const Fault *rank_index(Arena *a, const Retrieval *retrieval, const Budget *budget, Str query,
                        WordIndex *index, Ranking *ranking)
{
	*ranking = (Ranking){ .words = word_index_score(a, index, query) };
	if (retrieval->embedder) {
		KeyedTexts texts = { word_index_keys(a, index), index->chunks, text_of_chunk,
			             index };
		if (texts.keys)
			ranking->cosines = embedder_compare(a, retrieval, budget, query, &texts);
	}
	fuse(a, ranking, index->chunks);
	return wait_check(a, budget->deadline);
}

const Fault *rank_texts(Arena *a, const Retrieval *retrieval, const Budget *budget, Str query,
                        StrList texts, Ranking *ranking)
{
	Arena scratch = { 0 };
	IndexBuilder *builder = word_index_begin(&scratch, &scratch);
	for (size_t i = 0; i < texts.n; i++)
		word_index_add(builder, (Passage){ .name = S(""), .text = texts.at[i] });
	WordIndex index = word_index_open(&scratch, word_index_finish(builder, S("")), NULL);
	const Fault *f = rank_index(a, retrieval, budget, query, &index, ranking);
	arena_free(&scratch);
	return f;
}
