/* A reply as it arrives, in whatever state the route sends it; and making a sound Reply of it. */
#ifndef MODEL_DRAFT_H
#define MODEL_DRAFT_H

#include "json.h"
#include "model/conversation.h"

#define DRAFT_MAX_PIECES 1024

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
} Piece;

/* Events do not outlive their reading, so all that a draft keeps is copied to its arena. */
typedef struct {
	Arena *a;
	LIST(Piece) pieces;
	Json *items; /* Whatever else a dialect collects. */
	Buf refusal;
	Ending ending;
	Usage usage;
	bool understood; /* Something in it belonged to the dialect. */
	bool closed;     /* The stream has said that it is over. */
	bool in_deltas;  /* A whole message after those would only repeat them. */
	bool overfull;
	bool live;
	Buf spoken; /* The words so far, if live; how many were reported, and searched. */
	size_t shown, searched;
} Draft;

/* A pointer to a piece is good until the next one is added. */
Piece *draft_add(Draft *d, PartKind kind, int64_t index);
Piece *draft_find(Draft *d, PartKind kind, int64_t index); /* The latest; -1 matches any. */
void draft_say(Draft *d, int64_t index, Str words);
void draft_name(Draft *d, Piece *call, Str id, Str name);           /* Empty means absent. */
void draft_arguments(Draft *d, Piece *call, const Json *arguments); /* A fragment, or an object. */
Json *draft_keep(Draft *d, const Json *value);
Str draft_without_thoughts(Str words); /* Nor outer white space. */
int64_t draft_tokens(const Json *usage, const char *field);

/*
 * Every call gets a usable id and name, and arguments that are an object, so that the reply can
 * be sent back. A refusal, or a token limit that left nothing, is a fault.
 */
MUST_CHECK const Fault *draft_settle(Arena *a, Draft *d, const Conversation *talk, Reply *reply);

#endif
