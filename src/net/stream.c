/* A stream is filled only when all that it lent has been taken. */
#include "net/stream.h"

const Fault *stream_peek(Arena *a, Stream *s)
{
	if (s->unread.n || !s->fill)
		return NULL;
	return s->fill(a, s);
}

const Fault *stream_take(Arena *a, Stream *s, size_t most, Str *piece)
{
	*piece = S("");
	TRY(stream_peek(a, s));
	if (s->unread.n)
		*piece = str_take(&s->unread, most);
	return NULL;
}
