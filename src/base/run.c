/* Beginning and cancelling a run, and telling its observers how it goes. */
#include "base/run.h"

void run_begin(Run *run, Str id, Deadline within, const Observer *observers)
{
	*run = (Run){
		.id = id,
		.deadline = { .at = within.at, .cancellation = &run->cancellation },
		.cancellation.parent = within.cancellation,
		.observers = observers,
	};
}

void run_cancel(Run *run, const char *who)
{
	run->cancellation.by = who;
}

void run_observe(Arena *a, Run *run, Notify *notify, void *context)
{
	Observer *observer = NEW(a, Observer, 1);
	*observer = (Observer){ .notify = notify, .context = context, .next = run->observers };
	run->observers = observer;
}

const Fault *run_tell(Arena *a, const Run *run, const Observer *observers, const Event *event)
{
	const Fault *first = NULL;
	for (const Observer *observer = observers; observer; observer = observer->next) {
		Arena scratch = { 0 };
		const Fault *f = observer->notify(&scratch, observer->context, run, event);
		if (!first)
			first = fault_keep(a, f);
		arena_free(&scratch);
	}
	return first;
}

const Fault *run_record(Arena *a, const Run *run, const Event *event)
{
	return run_tell(a, run, run->observers, event);
}

void run_report(const Run *run, const Event *event)
{
	Arena scratch = { 0 };
	(void)!run_record(&scratch, run, event);
	arena_free(&scratch);
}

VPRINTF(3) static void say(const Run *run, EventKind kind, const char *format, va_list args)
{
	Arena scratch = { 0 };
	Buf text = buf_new(&scratch);
	buf_vfmt(&text, format, args);
	run_report(run, &(Event){ .kind = kind, .text = buf_str(&text) });
	arena_free(&scratch);
}

void run_note(const Run *run, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	say(run, EVENT_NOTE, format, args);
	va_end(args);
}

void run_warn(const Run *run, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	say(run, EVENT_WARNING, format, args);
	va_end(args);
}
