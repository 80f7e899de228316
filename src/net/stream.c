#include "net/stream.h"

const Fault *stream_peek(Arena *a, Stream *s)
{
	return s->unread.n || !s->fill ? NULL : s->fill(a, s);
}

const Fault *stream_take(Arena *a, Stream *s, size_t most, Str *piece)
{
	*piece = S("");
	TRY(stream_peek(a, s));
	if (s->unread.n)
		*piece = str_head(s->unread, most);
	s->unread = str_skip(s->unread, most);
	return NULL;
}
