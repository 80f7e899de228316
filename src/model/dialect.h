/* What a wire format must do, and what the three have in common. */
#ifndef MODEL_DIALECT_H
#define MODEL_DIALECT_H

#include "model/partial_reply.h"
#include "model/route.h"

/* Ways to bend a request. route_error.c says which refusal calls for which. */
enum {
	STREAM = 1 << 0,
	TEXT_TOOLS = 1 << 1,
	NO_ECHO = 1 << 2, /* Of reasoning. */
	EFFORT_NONE = 1 << 3,
	NO_EFFORT = 1 << 4,
	NO_SAMPLING = 1 << 5,
	COMPLETION_TOKENS = 1 << 6, /* max_completion_tokens, not max_tokens. */
	FEWER_TOKENS = 1 << 7,
	NO_STREAM_OPTIONS = 1 << 8,
	NO_CACHE = 1 << 9,
	NO_TOOL_CHOICE = 1 << 10,
	NO_SYSTEM = 1 << 11,
	NO_INCLUDE = 1 << 12,
	NO_STORE = 1 << 13,
};

typedef struct {
	JsonWriter w;
	const Route *route;
	const Conversation *conversation;
	unsigned quirks;
} Request;

typedef struct Dialect {
	const char *name, *endpoint;
	void (*write)(Request *r); /* The fields that are its own. */
	void (*read)(PartialReply *partial, const Json *body);
	void (*read_event)(PartialReply *partial, const Json *event);
} Dialect;

extern const Dialect chat_dialect, anthropic_dialect, responses_dialect;

Str request_body(Arena *a, const Route *route, const Conversation *conversation, unsigned quirks);

/*
 * For dialects. Patterns are json_add's. A field is left out if it has no value, and if
 * --extra-body sets it.
 */
void request_field(Request *r, const char *field, const char *pattern);
void request_text(Request *r, const char *field, const char *pattern, Str text);
void request_limit(Request *r, const char *field, int64_t otherwise); /* On output tokens. */
void request_effort(Request *r, const char *field, const char *pattern);
/* `each` takes a tool's name, description and schema; `none` is the choice that forbids calls. */
void request_tools(Request *r, const char *each, const char *none);

Str request_system(const Request *r); /* Empty if it must travel in the first message instead. */
void request_message(Request *r, const char *role, Str text);
/* The history and the prompt, alternating from the user; then the rounds, and the list's end. */
void request_conversation(Request *r, void (*write_round)(Request *r, const Round *round));
void request_results(Request *r, const Round *round, const char *each); /* And its follow-up. */

#endif
