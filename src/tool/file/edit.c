/*
 * edit_file. The model saw the file as UTF-8 with "\n", so its texts are put into the file's own
 * style; the rest of the file is never converted, and stays the same to the byte.
 */
#include "base/file.h"
#include "base/utf8.h"
#include "tool/file/files.h"

#define MAX_FILE (64 * MIB)

typedef struct {
	Encoding encoding;
	bool legacy; /* Windows-1252 */
	const char *line_end;
} Style;

/* The kind of the first line end, or LF. */
static const char *line_end_of(Str text)
{
	size_t lf = str_find(text, S("\n"));
	size_t cr = str_find(text, S("\r"));
	if (cr >= lf)
		return "\n";
	if (lf == text.n)
		return "\r";
	if (cr + 1 == lf)
		return "\r\n";
	return "\n"; /* A stray CR comes first. */
}

static Style style_of(Arena *a, Str bytes)
{
	Encoding encoding = utf8_encoding(bytes);
	Str start = utf8_from_unicode(a, str_head(bytes, MIB));
	return (Style){
		.encoding = encoding,
		.legacy = encoding.width == 1 && utf8_is_legacy(bytes),
		.line_end = line_end_of(start),
	};
}

/* False if Windows-1252 has no such character. */
static bool add_legacy(Buf *out, uint32_t character)
{
	for (int byte = 0x80; byte <= 0xFF; byte++) {
		if (utf8_from_1252((unsigned char)byte) == character) {
			buf_byte(out, (char)byte);
			return true;
		}
	}
	return false;
}

static const Fault *add_in_style(Buf *out, const Style *style, Str text)
{
	while (text.n) {
		if (str_eat(&text, "\n") || str_eat(&text, "\r\n")) {
			for (const char *end = style->line_end; *end; end++)
				utf8_add_encoded(out, (uint32_t)*end, style->encoding);
			continue;
		}
		uint32_t c;
		utf8_next(&text, &c);
		if (!style->legacy || c < 0x80)
			utf8_add_encoded(out, c, style->encoding);
		else if (!add_legacy(out, c))
			return fault(out->a, FAULT_TOOL,
			             "the file is in Windows-1252, which has no U+%04X", c);
	}
	return NULL;
}

/* The first place from `at` on where `part` stands on whole characters, or bytes.n. */
static size_t find_aligned(Str bytes, size_t at, Str part, size_t width)
{
	while (at < bytes.n) {
		at += str_find(str_skip(bytes, at), part);
		if (at % width == 0)
			return at;
		at++;
	}
	return bytes.n;
}

/* A file may mix its line ends, so each kind is tried after its own. */
static const Fault *find_once(Arena *a, Str bytes, Str text, Style *style, Str *found)
{
	const char *line_ends[] = { style->line_end, "\n", "\r\n" };
	size_t width = style->encoding.width;
	for (size_t i = 0; i < COUNT(line_ends); i++) {
		Buf styled = buf_new(a);
		style->line_end = line_ends[i];
		TRY(add_in_style(&styled, style, text));
		Str old = buf_str(&styled);
		size_t at = find_aligned(bytes, 0, old, width);
		if (at == bytes.n)
			continue;
		if (find_aligned(bytes, at + 1, old, width) < bytes.n)
			return fault(
				a, FAULT_TOOL,
				"`old` occurs more than once: give more of the text around it");
		*found = str_head(str_skip(bytes, at), old.n);
		return NULL;
	}
	return fault(a, FAULT_TOOL,
	             "`old` was not found: it must match exactly, white space included");
}

static const Fault *edit_file(Arena *a, const FileCall *call, Str *result)
{
	Str old = json_text(call->arguments, "old");
	if (!old.n)
		return fault(a, FAULT_TOOL, "`old` is empty: give the text to replace");
	int fd;
	Str bytes;
	TRY(files_open(a, call, &fd));
	TRY(file_read_fd(a, fd, call->path, MAX_FILE, call->deadline, &bytes));
	Style style = style_of(a, bytes);
	Str found = { 0 };
	TRY(fault_in(a, find_once(a, bytes, old, &style, &found), "%.*s is unchanged",
	             FMT(call->path)));

	Buf edited = buf_new(a);
	buf_add(&edited, str_between(bytes.p, found.p));
	TRY(add_in_style(&edited, &style, json_text(call->arguments, "new")));
	buf_add(&edited, str_between(found.p + found.n, bytes.p + bytes.n));
	TRY(files_replace(a, call, buf_str(&edited), false));
	*result = str_fmt(a, "Edited %.*s.", FMT(call->path));
	return NULL;
}

const FileTool files_edit = { .work = edit_file, .writes = true };
