/* Tool calls written as text, for routes and models that have no native ones. */
#ifndef MODEL_TEXT_CALLS_H
#define MODEL_TEXT_CALLS_H

#include "model/partial_reply.h"

/* The same conversation with its tools, calls and results spelled out in plain messages. */
const Conversation *text_calls_rewrite(Arena *a, const Conversation *conversation);
/* Turns the first call in the reply's text into a real one, and cuts off all that follows it. */
void text_calls_read(PartialReply *partial, const Conversation *conversation);

#endif
