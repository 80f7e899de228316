/* Summarising old messages, a chunk at a time, each on top of the summary so far. */
#ifndef AGENT_SUMMARY_H
#define AGENT_SUMMARY_H

#include "agent/budget.h"

typedef struct {
	Str text;
	size_t covered; /* How many messages it stands for, */
	size_t offset;  /* and how many bytes of the next. */
	size_t chunk;   /* Bytes per request. It halves whenever one does not fit. */
} Summary;

/* Takes in one more chunk of `messages`, of which summary->covered are done. */
MUST_CHECK const Fault *summary_advance(Arena *a, const Budget *budget, Messages messages,
                                        Summary *summary);

#endif
