/*
 * A search looks at the files without opening them, and makes a stamp of what it sees. The index
 * that bears this stamp is used; if there is none, or it proves damaged, one is built.
 */
#include "retrieval/collection.h"

#include <time.h>

#include "base/file.h"
#include "base/secret.h"
#include "base/utf8.h"
#include "base/wait.h"
#include "retrieval/cache_folder.h"
#include "retrieval/documents.h"
#include "retrieval/rank.h"

#define CLOCK_TICK_MS 12          /* File times are at worst this coarse; */
#define COARSE_TICK_MS SECONDS(2) /* or this, where they are whole seconds. */

typedef struct {
	Str name, content;
} Named;

/* An index in memory. It lives in its own arena, until the last user lets go. */
typedef struct {
	Arena memory;
	Str bytes;
	uint64_t stamp;
	size_t users;
} BuiltIndex;

struct Collection {
	Arena *a;
	const Retrieval *retrieval;
	const Grants *bounds;
	LIST(Named) texts;
	LIST(Named) paths;
	uint64_t texts_stamp;
	bool busy;         /* A search is opening the index, or building it. */
	uint64_t remarked; /* The stamp of the index whose remark has been told. */
	BuiltIndex *built; /* If no file holds it. */
};

/* One search. */
typedef struct {
	Collection *c;
	const Budget *budget;
	Documents documents;
	Str cache_path; /* Or empty. */
	CacheFile file;
	BuiltIndex *built; /* In place of that; or NULL. */
	WordIndex index;
} Search;

Collection *collection_new(Arena *a, const Retrieval *retrieval, const Grants *bounds)
{
	Collection *c = NEW(a, Collection, 1);
	*c = (Collection){ .a = a, .retrieval = retrieval, .bounds = bounds };
	return c;
}

void collection_add_text(Collection *c, Str name, Str text)
{
	PUSH(c->a, &c->texts, (Named){ name, text });
	c->texts_stamp = cache_checksum(str_hash(c->texts_stamp, name), text);
}

void collection_add_path(Collection *c, Str path, Str name)
{
	PUSH(c->a, &c->paths, (Named){ name, path });
}

static BuiltIndex *share(BuiltIndex *index)
{
	index->users++;
	return index;
}

static void let_go(BuiltIndex **index)
{
	if (*index && --(*index)->users == 0) {
		Arena memory = (*index)->memory;
		arena_free(&memory);
	}
	*index = NULL;
}

/* ---- Building ---- */

typedef struct {
	IndexBuilder *builder;
	size_t chunks, left_out;
	Str first_left_out;
} Build;

static const Fault *add_chunks(Arena *a, Build *build, Str name, Str text, bool has_pages)
{
	Chunker chunker = { .rest = text };
	for (Passage chunk = { .name = name }; chunks_next(&chunker, &chunk); build->chunks++) {
		chunk.page = has_pages ? chunk.page : 0;
		word_index_add(build->builder, chunk);
		if (word_index_is_full(build->builder))
			return fault_limit(a, S("the text to search"), INDEX_MAX_TEXT);
	}
	return NULL;
}

static const Fault *add_document(Arena *a, const Search *s, Build *build, const Document *document)
{
	ToolUse use = {
		.policy = s->c->retrieval->policy,
		.run = s->budget->run,
		.deadline = s->budget->deadline,
	};
	Str text;
	bool is_pdf;
	size_t before = build->chunks;
	TRY(wait_check(a, use.deadline));
	TRY(document_read(a, &use, document, &text, &is_pdf));
	TRY(add_chunks(a, build, document->name, text, is_pdf));
	if (build->chunks > before)
		return NULL;
	if (document->was_named)
		return fault(a, FAULT_CONFIG, "%.*s holds no text: it is %s", FMT(document->name),
		             is_pdf ? "a PDF of pictures" : "empty or binary");
	build->left_out++;
	build->first_left_out = str_or(build->first_left_out, document->name);
	return NULL;
}

static const Fault *build_index(Arena *a, Search *s)
{
	const Collection *c = s->c;
	BuiltIndex built = { .stamp = s->documents.stamp, .users = 1 };
	s->built = NEW(&built.memory, BuiltIndex, 1);
	*s->built = built;
	Build build = { .builder = word_index_begin(&s->built->memory, a) };
	for (const Named *text = c->texts.at; text && text < c->texts.at + c->texts.n; text++)
		TRY(add_chunks(a, &build, text->name, secret_scrub(a, utf8_clean(a, text->content)),
		               false));
	for (size_t i = 0; i < s->documents.files.n; i++) {
		Arena scratch = { 0 };
		const Fault *f = add_document(&scratch, s, &build, &s->documents.files.at[i]);
		f = fault_keep(a, f);
		arena_free(&scratch);
		TRY(f);
	}
	Str remark = S("");
	if (build.left_out)
		remark = str_fmt(a, "left out %zu that could not be read as text, such as %.*s",
		                 build.left_out, FMT(build.first_left_out));
	if (!build.chunks)
		return fault(a, FAULT_CONFIG, "there is no text to search%s%.*s",
		             remark.n ? ": " : "", FMT(remark));
	s->built->bytes = word_index_finish(build.builder, remark);
	return NULL;
}

/* A second change within one tick of the file system's clock would leave the stamp as it is. */
static const Fault *wait_for_next_tick(Arena *a, int64_t changed, Deadline deadline)
{
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	int64_t age = SECONDS(now.tv_sec) + now.tv_nsec / 1000000 - changed;
	int64_t tick = changed % SECONDS(1) ? CLOCK_TICK_MS : COARSE_TICK_MS;
	return age >= 0 && age < tick ? wait_sleep(a, tick - age, deadline) : NULL;
}

/* False if no file holds it now. */
static bool save(Arena *a, const Search *s)
{
	if (!s->cache_path.n || s->c->retrieval->read_only)
		return false;
	const Fault *f = cache_file_write(a, s->cache_path, s->built->stamp, s->built->bytes);
	if (f)
		run_warn(s->budget->run, "the index is not cached: %.*s", FMT(f->text));
	return !f;
}

static const Fault *rebuild(Arena *a, Search *s)
{
	Collection *c = s->c;
	let_go(&c->built);
	let_go(&s->built);
	TRY(wait_for_next_tick(a, s->documents.latest_change, s->budget->deadline));
	Arena scratch = { 0 };
	const Fault *f = fault_keep(a, build_index(&scratch, s));
	arena_free(&scratch);
	TRY(f);
	s->index = word_index_open(a, s->built->bytes, NULL);
	if (c->paths.n)
		run_note(s->budget->run, "indexed %zu passages", s->index.chunks);
	if (!save(a, s) && c->retrieval->is_lasting)
		c->built = share(s->built);
	return NULL;
}

/* ---- Searching ---- */

static const Fault *open_index(Arena *a, Search *s)
{
	const Collection *c = s->c;
	uint64_t which = 0;
	s->documents.stamp = c->texts_stamp + INDEX_VERSION;
	for (const Named *path = c->paths.at; path && path < c->paths.at + c->paths.n; path++) {
		TRY(documents_find(a, c->retrieval, c->bounds, path->content, path->name,
		                   s->budget->deadline, &s->documents));
		which = str_hash(which, path_absolute(a, path->content));
	}
	if (c->paths.n && c->retrieval->sessions.n)
		s->cache_path = cache_path(a, c->retrieval->sessions, which, "index");
	if (c->built && c->built->stamp == s->documents.stamp) {
		s->built = share(c->built);
		s->index = word_index_open(a, s->built->bytes, NULL);
		return NULL;
	}
	s->file = cache_file_open(a, s->cache_path, s->documents.stamp);
	s->index = word_index_open(a, S(""), &s->file);
	if (s->index.damaged)
		return rebuild(a, s);
	if (!c->retrieval->read_only)
		cache_mark_used(s->file.fd);
	return NULL;
}

/* Ranking may wait for an embedding model, so only these steps hold other searches up. */
static const Fault *take_turn(Arena *a, Search *s, const Fault *(*step)(Arena *a, Search *s))
{
	TRY(wait_lock(a, &s->c->busy, s->budget->deadline));
	const Fault *f = step(a, s);
	s->c->busy = false;
	return f;
}

static bool is_eligible(const Ranking *ranking, size_t i, Query query)
{
	if (ranking->words[i] > 0)
		return true;
	return ranking->cosines && (1 + ranking->cosines[i]) / 2 * 1000 >= (float)query.threshold;
}

/* Takes the best chunk out of the ranking. SIZE_MAX if none is left. */
static size_t take_best(const Ranking *ranking, size_t chunks, Query query)
{
	size_t best = SIZE_MAX;
	float score = -1;
	for (size_t i = 0; i < chunks; i++) {
		if (ranking->scores[i] > score && is_eligible(ranking, i, query)) {
			best = i;
			score = ranking->scores[i];
		}
	}
	if (best != SIZE_MAX)
		ranking->scores[best] = -1;
	return best;
}

bool passages_have(const Passages *passages, Str text)
{
	for (size_t i = 0; i < passages->n; i++)
		if (str_eq(passages->at[i].text, text))
			return true;
	return false;
}

static const Fault *find(Arena *a, Arena *scratch, Search *s, Query query, Passages *found)
{
	*found = (Passages){ 0 };
	Str remark = word_index_remark(scratch, &s->index);
	if (remark.n && s->c->remarked != s->documents.stamp) {
		run_warn(s->budget->run, "knowledge: %.*s", FMT(remark));
		s->c->remarked = s->documents.stamp;
	}
	if (!query.limit || s->index.damaged)
		return NULL;
	Ranking ranking;
	TRY(rank_index(scratch, s->c->retrieval, s->budget, query.text, &s->index, &ranking));
	for (size_t tries = 0; tries < QUERY_MAX_PASSAGES && found->n < query.limit; tries++) {
		size_t best = take_best(&ranking, s->index.chunks, query);
		if (best == SIZE_MAX)
			break;
		Passage passage = word_index_chunk(scratch, &s->index, best);
		if (passages_have(found, passage.text)) /* A file was named twice, or copied. */
			continue;
		passage.name = str_copy(a, passage.name);
		passage.text = str_copy(a, passage.text);
		PUSH(a, found, passage);
	}
	return NULL;
}

static const Fault *search(Arena *a, Arena *scratch, Search *s, Query query, Passages *found)
{
	TRY(take_turn(scratch, s, open_index));
	TRY(find(a, scratch, s, query, found));
	if (!s->index.damaged)
		return NULL;
	TRY(take_turn(scratch, s, rebuild));
	return find(a, scratch, s, query, found);
}

const Fault *collection_search(Arena *a, Collection *c, const Budget *budget, Query query,
                               Passages *found)
{
	Arena scratch = { 0 };
	Search s = { .c = c, .budget = budget, .file.fd = -1 };
	const Fault *f = fault_keep(a, search(a, &scratch, &s, query, found));
	file_close(&s.file.fd);
	let_go(&s.built);
	arena_free(&scratch);
	return f;
}

const Fault *collection_check(Arena *a, Collection *c, Run *run, Deadline deadline)
{
	Budget budget = { .run = run, .deadline = deadline };
	Passages none;
	return collection_search(a, c, &budget, (Query){ .limit = 0 }, &none);
}
