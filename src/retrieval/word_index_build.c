/*
 * Notes each word's chunks as they come, and at the end sorts the notes by word, by counting.
 * The texts are most of an index, so they go straight to their place in it, and are held only once.
 */
#include <string.h>

#include "base/path.h"
#include "retrieval/embedder.h"
#include "retrieval/word_index_layout.h"

#define FIRST_SLOTS 256
#define PART_ALIGNMENT sizeof(uint64_t)

typedef struct {
	uint32_t entry;
	Posting posting;
} Note;

typedef struct {
	Word word;
	uint32_t count;
	uint32_t latest; /* Its last note; then, while sorting, where its next posting goes. */
} Entry;

struct IndexBuilder {
	Arena *scratch;
	Buf bytes; /* The index so far: room for its header, and the texts. */
	LIST(IndexChunk) chunks;
	LIST(uint64_t) keys;
	LIST(uint32_t) lengths;
	LIST(Note) notes;
	LIST(Entry) entries; /* The first is unused, so that 0 can stand for none. */
	uint32_t *slots;     /* Of entries. */
	size_t slot_count;
	Str name; /* Of the latest chunk. */
	Span name_span;
	Words words;
};

static uint32_t *slot_for(const IndexBuilder *b, Word word)
{
	size_t i = SLOT_OF(word, b->slot_count);
	while (b->slots[i] && b->entries.at[b->slots[i]].word != word)
		i = (i + 1) & (b->slot_count - 1);
	return &b->slots[i];
}

static void make_slots(IndexBuilder *b, size_t count)
{
	b->slot_count = count;
	b->slots = NEW(b->scratch, uint32_t, count);
	for (uint32_t i = 1; i < b->entries.n; i++)
		*slot_for(b, b->entries.at[i].word) = i;
}

/* With `from` NULL, the part is cleared. */
static Span add_part(IndexBuilder *b, const void *from, size_t size)
{
	size_t start = (b->bytes.n + PART_ALIGNMENT - 1) / PART_ALIGNMENT * PART_ALIGNMENT;
	size_t more = start + size - b->bytes.n;
	memset(buf_reserve(&b->bytes, more), 0, more);
	b->bytes.n += more;
	if (from)
		memcpy(b->bytes.p + start, from, size);
	return (Span){ (uint32_t)start, (uint32_t)size };
}

static size_t size_of_texts(const IndexBuilder *b)
{
	return b->bytes.n - sizeof(IndexHeader);
}

IndexBuilder *word_index_begin(Arena *a, Arena *scratch)
{
	IndexBuilder *b = NEW(scratch, IndexBuilder, 1);
	*b = (IndexBuilder){ .scratch = scratch, .bytes = buf_new(a) };
	add_part(b, NULL, sizeof(IndexHeader));
	PUSH(scratch, &b->entries, (Entry){ 0 });
	make_slots(b, FIRST_SLOTS);
	return b;
}

static void note_word(IndexBuilder *b, Word word, WordForm form)
{
	uint32_t chunk = (uint32_t)b->chunks.n;
	if (b->entries.n > b->slot_count / 4 * 3)
		make_slots(b, b->slot_count * 2);
	uint32_t *slot = slot_for(b, word);
	if (!*slot) {
		*slot = (uint32_t)b->entries.n;
		PUSH(b->scratch, &b->entries, (Entry){ .word = word });
	}
	Entry *entry = &b->entries.at[*slot];
	Posting *latest = entry->count ? &b->notes.at[entry->latest].posting : NULL;
	if (latest && latest->chunk == chunk) {
		latest->repeats += latest->repeats < POSTING_MAX_REPEATS;
		latest->forms |= 1u << form;
		return;
	}
	entry->count++;
	entry->latest = (uint32_t)b->notes.n;
	PUSH(b->scratch, &b->notes,
	     (Note){ *slot, { .chunk = chunk, .repeats = 1, .forms = 1u << form } });
}

static Span add_text(IndexBuilder *b, Str text)
{
	Span span = { (uint32_t)size_of_texts(b), (uint32_t)text.n };
	buf_add(&b->bytes, text);
	return span;
}

void word_index_add(IndexBuilder *b, Passage chunk)
{
	Str file = path_name(chunk.name);
	b->words.n = 0;
	words_add(b->scratch, &b->words, str_take_until(&file, "."));
	words_add(b->scratch, &b->words, chunk.text);
	for (size_t i = 0; i < b->words.n; i++)
		note_word(b, b->words.at[i], b->words.forms[i]);

	if (!str_eq(chunk.name, b->name)) {
		b->name = str_copy(b->scratch, chunk.name);
		b->name_span = add_text(b, chunk.name);
	}
	IndexChunk entry = {
		.name = b->name_span,
		.text = add_text(b, chunk.text),
		.line = (uint32_t)chunk.line,
		.page = (uint32_t)chunk.page,
	};
	PUSH(b->scratch, &b->chunks, entry);
	PUSH(b->scratch, &b->keys, embedder_key(chunk.text));
	PUSH(b->scratch, &b->lengths, (uint32_t)b->words.n);
}

bool word_index_is_full(const IndexBuilder *b)
{
	return size_of_texts(b) > INDEX_MAX_TEXT || b->chunks.n > INDEX_MAX_CHUNKS ||
	       b->entries.n > INDEX_MAX_WORDS;
}

/* ---- Laying it out ---- */

static void sort_notes(IndexBuilder *b, IndexSlot *slots, Posting *postings)
{
	uint32_t first = 0;
	for (size_t i = 0; i < b->slot_count; i++) {
		Entry *entry = &b->entries.at[b->slots[i]];
		slots[i] = (IndexSlot){ entry->word, first, entry->count };
		entry->latest = first;
		first += entry->count;
	}
	for (size_t i = 0; i < b->notes.n; i++)
		postings[b->entries.at[b->notes.at[i].entry].latest++] = b->notes.at[i].posting;
}

Str word_index_finish(IndexBuilder *b, Str remark)
{
	IndexHeader header = { .texts = { sizeof header, (uint32_t)size_of_texts(b) } };
	header.remark = add_part(b, remark.p, remark.n);
	header.lengths = add_part(b, b->lengths.at, b->lengths.n * sizeof(uint32_t));
	header.keys = add_part(b, b->keys.at, b->keys.n * sizeof(uint64_t));
	header.chunks = add_part(b, b->chunks.at, b->chunks.n * sizeof(IndexChunk));
	header.slots = add_part(b, NULL, b->slot_count * sizeof(IndexSlot));
	header.postings = add_part(b, NULL, b->notes.n * sizeof(Posting));

	char *bytes = b->bytes.p;
	memcpy(bytes, &header, sizeof header);
	sort_notes(b, (void *)(bytes + header.slots.offset),
	           (void *)(bytes + header.postings.offset));
	return buf_str(&b->bytes);
}
