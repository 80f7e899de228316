/* Web pages as text that a model can read. Any bytes are accepted, in linear time. */
#ifndef TOOL_HTML_H
#define TOOL_HTML_H

#include "base/buf.h"

#define HTML_MAX_LINK (2 * KIB) /* A link to a longer address keeps only its text. */
#define HTML_MAX_LINKS 10000    /* So do later links: each can cost as much as the longest. */
#define HTML_MAX_TEXT (8 * MIB) /* Conversion stops here. */

/* Headings, lists and links in Markdown's manner. Links are made absolute against `url`. */
Str html_to_text(Arena *a, Str html, Str url);

#endif
