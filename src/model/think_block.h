/* The <think>...</think> with which some models begin their text. It is no part of the answer. */
#ifndef MODEL_THINK_BLOCK_H
#define MODEL_THINK_BLOCK_H

#include "base/str.h"

Str think_block_remove(Str text); /* And the outer white space. */
/*
 * For a text that is still growing: what follows its white space and its think block, or empty
 * while that is not known. *searched starts at 0, and saves searching the same text again.
 */
Str think_block_skip(Str text, size_t *searched);

#endif
