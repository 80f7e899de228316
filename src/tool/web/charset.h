/* The character sets in which web pages come. */
#ifndef TOOL_CHARSET_H
#define TOOL_CHARSET_H

#include "base/buf.h"

/*
 * Text of any type as UTF-8, by its byte-order mark, `content_type` or the charset that it names
 * in its first KiB. If that charset is not known here, the first line says so.
 */
Str charset_decode(Arena *a, Str bytes, Str content_type);

#endif
