/* From a successful response's body, whole or streamed, to a partial reply. */
#ifndef MODEL_RECEIVE_H
#define MODEL_RECEIVE_H

#include "model/dialect.h"
#include "net/sse.h"

typedef enum { BODY_UNKNOWN, BODY_WHOLE, BODY_STREAM } BodyKind;

typedef struct {
	const Dialect *dialect;
	PartialReply *partial;
	BodyKind kind;
	Buf body; /* Of a stream, only the start. */
	Sse sse;
	bool had_plain_text; /* An event was not JSON, as when a gateway complains. */
	Str error;           /* The body or event that reported one. */
} Receiver;

Receiver receive_start(const Dialect *dialect, PartialReply *partial);
void receive_feed(Receiver *r, Str bytes);
bool receive_is_over(const Receiver *r); /* Nothing more is wanted. */
/* NULL if the reply is complete or r->error is set; else what is wrong with the body. */
const char *receive_finish(Receiver *r);

#endif
