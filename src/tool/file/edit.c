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

static Style style_of(Arena *a, Str bytes)
{
	Encoding encoding = utf8_encoding(bytes);
	Str start = utf8_from_unicode(a, str_head(bytes, MIB));
	size_t lf = str_find(start, S("\n")), cr = str_find(start, S("\r"));
	return (Style){ encoding, encoding.width == 1 && utf8_is_legacy(bytes),
		        cr >= lf        ? "\n"
		        : lf == start.n ? "\r"
		        : cr + 1 == lf  ? "\r\n"
		                        : "\n" };
}

static bool add_legacy(Buf *out, uint32_t character)
{
	for (int byte = 0x80; byte <= 0xFF; byte++)
		if (utf8_from_1252((unsigned char)byte) == character) {
			buf_byte(out, (char)byte);
			return true;
		}
	return false;
}

static void add_character(Buf *out, Encoding encoding, uint32_t c)
{
	size_t width = encoding.width;
	if (width == 1) {
		utf8_add(out, c);
		return;
	}
	if (width == 2 && c > 0xFFFF) {
		add_character(out, encoding, 0xD800 + ((c - 0x10000) >> 10));
		c = 0xDC00 + (c & 0x3FF);
	}
	for (size_t i = 0; i < width; i++)
		buf_byte(out, (char)(c >> 8 * (encoding.big_endian ? width - 1 - i : i)));
}

static const Fault *restyle(Buf *out, const Style *style, Str text)
{
	for (uint32_t c; text.n;) {
		if (str_eat(&text, "\n") || str_eat(&text, "\r\n")) {
			for (const char *end = style->line_end; *end; end++)
				add_character(out, style->encoding, (uint32_t)*end);
			continue;
		}
		utf8_next(&text, &c);
		if (!style->legacy || c < 0x80)
			add_character(out, style->encoding, c);
		else if (!add_legacy(out, c))
			return fault(out->a, FAULT_TOOL,
			             "the file is in Windows-1252, which has no U+%04X", c);
	}

	return NULL;
}

/* The first place from `at` on where `part` stands on whole characters, or bytes.n. */
static size_t place_of(Str bytes, size_t at, Str part, size_t width)
{
	for (; at < bytes.n; at++) {
		at += str_find(str_skip(bytes, at), part);
		if (at % width == 0)
			break;
	}
	return MIN(at, bytes.n);
}

/* A file may mix its line ends, so each kind is tried after its own. */
static const Fault *locate(Arena *a, Str bytes, Str text, Style *style, Str *found)
{
	const char *line_ends[] = { style->line_end, "\n", "\r\n" };
	size_t width = style->encoding.width;
	for (size_t i = 0; i < COUNT(line_ends); i++) {
		Buf styled = { .a = a };
		style->line_end = line_ends[i];
		TRY(restyle(&styled, style, text));
		Str old = buf_str(&styled);
		size_t at = place_of(bytes, 0, old, width);
		*found = str_head(str_skip(bytes, at), old.n);
		if (at < bytes.n && place_of(bytes, at + 1, old, width) < bytes.n)
			return fault(
				a, FAULT_TOOL,
				"`old` occurs more than once: give more of the text around it");
		if (at < bytes.n)
			return NULL;
	}
	return fault(a, FAULT_TOOL,
	             "`old` was not found: it must match exactly, white space included");
}

static const Fault *edit_file(Arena *a, const FileCall *call, Str *result)
{
	int fd;
	Str bytes, old = json_text(call->arguments, "old"), found = { 0 };
	if (!old.n)
		return fault(a, FAULT_TOOL, "`old` is empty: give the text to replace");
	TRY(files_open(a, call, &fd, NULL));
	TRY(file_read_fd(a, fd, call->path, MAX_FILE, call->deadline, &bytes));
	Style style = style_of(a, bytes);
	TRY(fault_in(a, locate(a, bytes, old, &style, &found), "%.*s is unchanged",
	             FMT(call->path)));

	Buf edited = { .a = a };
	buf_add(&edited, str_between(bytes.p, found.p));
	TRY(restyle(&edited, &style, json_text(call->arguments, "new")));
	buf_add(&edited, str_between(found.p + found.n, bytes.p + bytes.n));
	TRY(files_replace(a, call, buf_str(&edited), false));
	*result = str_fmt(a, "Edited %.*s.", FMT(call->path));
	return NULL;
}

const FileTool files_edit = { edit_file, true };
