/* A stream of server-sent events, none of which may come out empty. */
#include "net/sse.h"
#include "net.h"

static void note(Buf *seen, const SseEvent *event)
{
	insist(event->data.n);
	buf_join(seen, "\n\n", event->name);
	buf_join(seen, "\n", event->id);
	buf_join(seen, "\n", event->data);
}

static void read_events(Arena *a, Stream *in, Buf *seen)
{
	Sse sse = { .a = a };
	SseEvent event;
	while (!stream_peek(a, in) && in->unread.n)
		if (sse_next(&sse, &in->unread, &event))
			note(seen, &event);
	if (sse_finish(&sse, &event))
		note(seen, &event);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return same_however_split(data, size, read_events);
}
