/* From a successful response's body, whole or streamed, to a draft of the reply. */
#ifndef MODEL_RECEIVE_H
#define MODEL_RECEIVE_H

#include "model/dialect.h"
#include "net/sse.h"

/* Routes stream unasked and mislabel bodies, so a stream is told by its first bytes. */
typedef struct {
	const Dialect *dialect;
	PartialReply *partial;
	Buf body; /* Unless it is a stream. */
	bool streaming, whole;
	bool noisy; /* An event was plain words. */
	Sse sse;
	Str error; /* The body or event that reported one. */
} Receiver;

Receiver receive_start(const Dialect *dialect, PartialReply *partial);
void receive_feed(Receiver *r, Str bytes);
bool receive_is_over(const Receiver *r); /* Nothing more is wanted. */
/* NULL if the draft is complete or r->error is set; else what is wrong with the body. */
const char *receive_finish(Receiver *r);

#endif
