/*
 * Regular expressions for search_files, matched in time linear in the text and in bounded memory.
 * docs/tools.md gives the language.
 */
#ifndef TOOL_PATTERN_H
#define TOOL_PATTERN_H

#include "base/fault.h"

/* About one for each character, with counted repeats written out. */
#define PATTERN_MAX_STEPS 2048

typedef struct {
	uint32_t first, last;
} CharRange;

typedef enum {
	STEP_ONE_OF,  /* A character in one of the step's ranges. */
	STEP_NONE_OF, /* A character in none of them. */
	STEP_FORK,    /* Goes on both to the next step and `jump` steps ahead. */
	STEP_JUMP,
	/* Anchors, which take no character. */
	STEP_LINE_START,
	STEP_LINE_END,
	STEP_WORD_BOUNDARY,
	STEP_NO_WORD_BOUNDARY,
} StepKind;

typedef struct {
	StepKind kind;
	int jump;                        /* Below 0, it leads back. */
	size_t first_range, range_count; /* In the pattern's list. */
} Step;

/* A text matches if some way through the steps leads past the last. */
typedef struct {
	LIST(Step) steps;
	LIST(CharRange) ranges;
	Step word; /* What \w matches, if the pattern has a \b or \B. */
	bool any_case;
} Pattern;

MUST_CHECK const Fault *pattern_parse(Arena *a, Str text, Pattern *pattern); /* FAULT_TOOL */

#endif
