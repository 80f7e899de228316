/*
 * YAML 1.1 to JSON values, as PyYAML's safe_load reads it: block and flow collections, every
 * scalar style, anchors and merge keys. A repeated key keeps its first place and its last value.
 * Dates stay text, and keys become text. Tags, directives, `?` keys, .inf, .nan and a second
 * document are refused, with line and caret. Time is linear in the text.
 */
#ifndef FORMAT_YAML_H
#define FORMAT_YAML_H

#include "json.h"

/* What all aliases may add; a value counts 16 and its text. */
#define YAML_MAX_ALIASED (16 * MIB)

/*
 * The text is as file_read_text gives it. Aliases share their anchor's items. Empty text is null.
 */
MUST_CHECK const Fault *yaml_parse(Arena *a, Source source, Json **value);

#endif
