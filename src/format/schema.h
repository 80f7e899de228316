/* JSON Schema, for tools' arguments and tasks' outputs. */
#ifndef FORMAT_SCHEMA_H
#define FORMAT_SCHEMA_H

#include "json.h"

/* FAULT_TASK, in words that a model can act on: "$.items[2].id: expected a string, not 7". */
MUST_CHECK const Fault *schema_check(Arena *a, const Json *schema, const Json *value);

#endif
