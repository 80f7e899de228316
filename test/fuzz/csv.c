/* A record ends where csv_step says, and cells that are written back in quotes read the same. */
#include "format/csv.h"
#include "fuzz.h"

static size_t record_length(Str text, char separator)
{
	CsvState state = CSV_RECORD_START;
	for (size_t i = 0; i < text.n; i++) {
		state = csv_step(state, text.p[i], separator);
		if (state == CSV_RECORD_START)
			return i + 1;
	}
	return text.n;
}

static Str quoted(Arena *a, const StrList *cells, char separator)
{
	Buf text = buf_new(a);
	for (size_t i = 0; i < cells->n; i++) {
		if (i)
			buf_byte(&text, separator);
		buf_byte(&text, '"');
		for (size_t k = 0; k < cells->at[i].n; k++) {
			if (cells->at[i].p[k] == '"')
				buf_byte(&text, '"');
			buf_byte(&text, cells->at[i].p[k]);
		}
		buf_byte(&text, '"');
	}
	return buf_str(&text);
}

static void check_round_trip(Arena *a, const StrList *cells, char separator)
{
	StrList again;
	Str text = quoted(a, cells, separator);
	if (csv_take_record(a, &text, separator, &again) || text.n || again.n != cells->n)
		abort();
	for (size_t i = 0; i < cells->n; i++)
		if (!str_eq(again.at[i], cells->at[i]))
			abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	Arena a = { 0 };
	Str text = { (const char *)data, size };
	char separator = csv_separator(text, ',');
	while (text.n) {
		StrList cells;
		size_t left = text.n - record_length(text, separator);
		if (!csv_take_record(&a, &text, separator, &cells))
			check_round_trip(&a, &cells, separator);
		if (text.n != left)
			abort();
	}
	arena_free(&a);
	return 0;
}
