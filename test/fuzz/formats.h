/* What the targets for text formats share: whatever is read must write back as strict JSON. */
#ifndef FUZZ_FORMATS_H
#define FUZZ_FORMATS_H

#include "base/utf8.h"
#include "fuzz.h"
#include "json.h"

typedef const Fault *Reader(Arena *a, Source source, Json **value);

static inline int fuzz_reader(Reader *reader, bool from_editor, const uint8_t *data, size_t size)
{
	Arena a = { 0 };
	Source source = { S("input"), { (const char *)data, size } };
	Json *value, *again;
	if (from_editor)
		source.text = utf8_from_editor(&a, source.text);
	if (!reader(&a, source, &value)) {
		Str written = json_dump(&a, value);
		if (json_parse(&a, (Source){ S("written"), written }, &again) ||
		    !str_eq(json_dump(&a, again), written))
			abort();
	}
	arena_free(&a);
	return 0;
}

#endif
