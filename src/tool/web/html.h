/* Web pages as text that a model can read. Any bytes are accepted, in linear time. */
#ifndef TOOL_HTML_H
#define TOOL_HTML_H

#include "base/buf.h"

#define HTML_MAX_LINK (2 * KIB) /* A link to a longer address keeps only its text. */
#define HTML_MAX_LINKS 10000    /* So do later links: each can cost as much as the longest. */
#define HTML_MAX_TEXT (8 * MIB) /* Conversion stops here. */

/*
 * Text of any type as UTF-8, by its byte-order mark, `content_type` or the charset that it names
 * in its first KiB. If that charset is not known here, the first line says so.
 */
Str html_decode(Arena *a, Str bytes, Str content_type);
/* Headings, lists and links in Markdown's manner. Links are made absolute against `url`. */
Str html_to_text(Arena *a, Str html, Str url);

#endif
