/* HTML's character references, such as &amp; and &#233;. */
#ifndef TOOL_ENTITY_H
#define TOOL_ENTITY_H

#include "base/str.h"

/* One character off non-empty text. What only looks like a reference stays as it was written. */
uint32_t entity_next(Str *s);

#endif
