/* Server-sent events, from bytes that may be split anywhere: `Sse sse = { .a = a };`. */
#ifndef NET_SSE_H
#define NET_SSE_H

#include "base/buf.h"

typedef struct {
	Arena *a;
	int64_t retry; /* The wait before reconnecting that the server asked for, in ms; or 0. */
	Buf id;        /* The latest, even if its event had no data. */
	Buf line, name, data;
	bool begun, after_cr;
} Sse;

typedef struct {
	Str name, data, id; /* Good until the next call. */
} SseEvent;

/* Consumes *input up to the end of the next event that has data. False: feed it more. */
bool sse_next(Sse *sse, Str *input, SseEvent *event);
/* At the end of the stream: the last event, if no blank line followed it. */
bool sse_finish(Sse *sse, SseEvent *event);

#endif
