#include "base/event.h"

static Observer *observers[4];
static size_t observer_count;

void event_observe(Observer *observer)
{
	if (observer_count < COUNT(observers))
		observers[observer_count++] = observer;
}

bool event_report(const Event *event)
{
	bool recorded = true;
	for (size_t i = 0; i < observer_count; i++)
		recorded &= observers[i](event);
	return recorded;
}

void event_say(Arena *a, EventKind kind, const char *fmt, ...)
{
	Buf text = buf_new(a);
	va_list args;
	va_start(args, fmt);
	buf_vfmt(&text, fmt, args);
	va_end(args);
	event_report(&(Event){ kind, .text = buf_str(&text) });
}

void usage_add(Usage *sum, Usage more)
{
	sum->prompt += more.prompt;
	sum->completion += more.completion;
	sum->cached += more.cached;
	sum->requests += more.requests;
}
