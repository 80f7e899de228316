/* Making room inside a turn, by giving up tool results: the oldest first. */
#ifndef AGENT_ELIDE_H
#define AGENT_ELIDE_H

#include "model/conversation.h"

size_t elide_size(const Conversation *conversation); /* The bytes of its calls and results. */
bool elide_half(Arena *a,
                Conversation *conversation); /* False if there was nothing left to give up. */

#endif
