/* Tool calls written as text, for routes and models that have no native ones. */
#ifndef MODEL_PROSE_H
#define MODEL_PROSE_H

#include "model/draft.h"

/* The same conversation with its tools, calls and results spelled out in plain messages. */
const Conversation *prose_recast(Arena *a, const Conversation *talk);
/* Turns the first call in the draft's words into a real one, and cuts off all that follows it. */
void prose_read(Draft *d, const Conversation *talk);

#endif
