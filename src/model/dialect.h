/* A wire format: how it writes a request, and how it reads a reply. */
#ifndef MODEL_DIALECT_H
#define MODEL_DIALECT_H

#include "model/partial_reply.h"
#include "model/request.h"

typedef struct Dialect {
	const char *name;
	const char *endpoint;              /* What follows the base URL. */
	void (*write_request)(Request *r); /* The fields that are its own. */
	void (*read_body)(PartialReply *partial, const Json *body);
	void (*read_event)(PartialReply *partial, const Json *event); /* Of a stream. */
} Dialect;

extern const Dialect chat_dialect, anthropic_dialect, responses_dialect;

#endif
