/*
 * Chunks of text, and for each word the chunks that hold it, as one flat run of bytes. A search
 * reads only the parts that it needs, from memory or from a cache file.
 */
#ifndef RETRIEVAL_WORD_INDEX_H
#define RETRIEVAL_WORD_INDEX_H

#include "retrieval/cache_file.h"
#include "retrieval/chunks.h"

#define INDEX_VERSION 2 /* Raise it with any change to the layout, the chunks or the words. */
#define INDEX_MAX_TEXT (256 * MIB)
#define INDEX_MAX_CHUNKS 4000000
#define INDEX_MAX_WORDS 12000000 /* Different ones. */

typedef struct IndexBuilder IndexBuilder;

/* The index's bytes grow in `a`. The builder, and all that only it needs, is in `scratch`. */
IndexBuilder *word_index_begin(Arena *a, Arena *scratch);
/* The words of its file's name count too. */
void word_index_add(IndexBuilder *builder, Passage chunk);
bool word_index_is_full(const IndexBuilder *builder); /* It has passed one of those limits. */
/* `remark` is kept for whoever opens the bytes. */
Str word_index_finish(IndexBuilder *builder, Str remark);

typedef struct {
	Str bytes;
	const CacheFile *file; /* In their place; or NULL. */
	bool damaged;          /* It stays set, and all that was read since is empty. */
	const struct IndexHeader *header;
	size_t chunks;
} WordIndex;

WordIndex word_index_open(Arena *a, Str bytes, const CacheFile *file);
float *word_index_score(Arena *a, WordIndex *index, Str query); /* BM25, for each chunk. */
Passage word_index_chunk(Arena *a, WordIndex *index, size_t number);
/* embedder_key of each chunk; or NULL. */
const uint64_t *word_index_keys(Arena *a, WordIndex *index);
Str word_index_remark(Arena *a, WordIndex *index);

#endif
