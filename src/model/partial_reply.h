/* A reply as it arrives, in whatever state the route sends it; and making a sound Reply of it. */
#ifndef MODEL_PARTIAL_REPLY_H
#define MODEL_PARTIAL_REPLY_H

#include "json.h"
#include "model/conversation.h"

#define REPLY_MAX_PARTS 1024

typedef enum {
	END_NOT_YET,
	END_NORMAL,
	END_TOKENS, /* The limit on output. */
	END_WINDOW, /* The context window. */
	END_FILTER,
	END_PAUSE,
	END_BROKEN, /* The route gave up. */
} Ending;

typedef struct {
	Part part; /* All but its text. */
	Buf text;
	/* Reasoning that goes back as JSON: the block as it began, the field of it that `text`
	 * fills, and its signature. */
	Json *block;
	const char *words_field;
	Buf signature;
	int64_t index; /* The stream's name for it, or -1. */
	bool cut;      /* A call that the token limit cut off, however whole it looks. */
} PartialPart;

/* Events do not outlive their reading, so all that a draft keeps is copied to its arena. */
typedef struct {
	Arena *a;
	LIST(PartialPart) parts;
	Json *items; /* Whatever else a dialect collects. */
	Buf refusal;
	Ending ending;
	Usage usage;
	bool understood; /* Something in it belonged to the dialect. */
	bool closed;     /* The stream has said that it is over. */
	bool in_deltas;  /* A whole message after those would only repeat them. */
	bool overfull;
	const Run *live; /* If set, it is told the words as they come. */
	Buf spoken;      /* The words so far, if live; how many were reported, and searched. */
	size_t shown, searched;
} PartialReply;

/* A pointer to a piece is good until the next one is added. */
PartialPart *partial_add(PartialReply *d, PartKind kind, int64_t index);
PartialPart *partial_find(PartialReply *d, PartKind kind,
                          int64_t index); /* The latest; -1 matches any. */
void partial_add_text(PartialReply *d, int64_t index, Str words);
void partial_name_call(PartialReply *d, PartialPart *call, Str id,
                       Str name); /* Empty means absent. */
void partial_add_arguments(PartialReply *d, PartialPart *call,
                           const Json *arguments); /* A fragment, or an object. */
Json *partial_copy_json(PartialReply *d, const Json *value);
Str without_think_block(Str words); /* Nor outer white space. */
int64_t usage_tokens(const Json *usage, const char *field);

/*
 * Every call gets a usable id and name, and arguments that are an object, so that the reply can
 * be sent back. A refusal, or a token limit that left nothing, is a fault.
 */
MUST_CHECK const Fault *reply_finish(Arena *a, PartialReply *d, const Conversation *conversation,
                                     Reply *reply);

#endif
