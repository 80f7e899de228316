/*
 * Bytes that are pulled. A response is read through a stack of these (socket, TLS, framing,
 * inflation), each lending the next a view of its own buffer.
 */
#ifndef NET_STREAM_H
#define NET_STREAM_H

#include "base/fault.h"

typedef struct Stream {
	Str unread;
	/* Called with nothing unread. Leaves more there, or nothing at the end. NULL: no more. */
	const Fault *(*fill)(Arena *a, struct Stream *self);
} Stream;

/* Makes sure that something is unread, unless the stream has ended. */
MUST_CHECK const Fault *stream_peek(Arena *a, Stream *s);
/* Up to `most` bytes, good until the next call. Empty at the end. */
MUST_CHECK const Fault *stream_take(Arena *a, Stream *s, size_t most, Str *piece);

/* A stream that can be answered: a socket, or TLS over another link. */
typedef struct Link {
	Stream in;
	/*
	 * Sends both parts, taking off them what has gone. It stops short, with *done false, if the
	 * peer hangs up or, given `stop_if_answered`, starts to speak. Reading then tells what
	 * happened.
	 */
	const Fault *(*write)(Arena *a, struct Link *self, Str parts[2], bool stop_if_answered,
	                      bool *done);
} Link;

#endif
