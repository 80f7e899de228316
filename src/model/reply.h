/* Making a sound Reply of all that has arrived. */
#ifndef MODEL_REPLY_H
#define MODEL_REPLY_H

#include "model/partial_reply.h"

/*
 * Every call gets a usable id and name, and arguments that are an object, so that the reply can
 * be sent back. The model's refusal, or a token limit that left nothing, is a fault.
 */
MUST_CHECK const Fault *reply_finish(Arena *a, const PartialReply *partial,
                                     const Conversation *conversation, Reply *reply);

#endif
