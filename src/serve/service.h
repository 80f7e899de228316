/*
 * What `crew serve` offers, and the work of one call, whichever protocol it came by. Calls queue
 * for a bounded number of places, and each is a run of its own.
 */
#ifndef SERVE_SERVICE_H
#define SERVE_SERVICE_H

#include "base/allowance.h"
#include "base/output.h"
#include "engine/turn.h"

typedef const Fault *KickOff(Arena *a, Run *run, void *context, const Json *inputs,
                             Outcome *outcome);

/* The default agent, or a crew. */
typedef struct {
	Str name; /* Letters, digits, _ and -. */
	Str description;
	TurnConfig turns;
	const Fault *no_turns; /* Why it cannot answer a message; or NULL. */
	const Json *schema;    /* Of an object, which every answer is sure to be; or NULL. */

	/* Only a crew whose inputs are known has these. Its context is that of its turns. */
	KickOff *kick_off;
	StrList inputs;    /* Those that a client may give, */
	StrList required;  /* those that it must, */
	StrList in_paths;  /* and those that an output_file is named after. */
	Str message_input; /* The one that a message fills; or empty, if only its code knows. */
} Offer;

typedef struct Ticket Ticket;

typedef struct {
	LIST(Offer) offers;
	const Offer *default_agent; /* Among them; or NULL. */
	const Run *run;             /* Of the whole server. Its observers hear every call. */
	Output *trace;              /* Where one of them writes; or NULL. */
	size_t jobs, queue_limit;
	int64_t timeout_ms; /* For a call, with its time in the queue. */
	size_t memory_limit;
	int64_t shutdown_ms;

	/* The rest is service.c's own. */
	Cancellation cancellation;
	size_t running, queued;
	Ticket *tickets; /* Of all those, oldest first. */
} Service;

/* A turn; or with `inputs`, a kickoff. */
typedef struct {
	const Offer *offer;
	const Json *inputs; /* An object. */
	Message message;
	Str session;      /* It has the history, and keeps the turn. If empty, nothing is saved, */
	Messages history; /* and this stands for it. */
	Str instructions; /* The client's, which follow the operator's. */

	Run run;
	Outcome outcome; /* With `fault` once it has failed. */

	/* The rest is service.c's own. */
	Arena *a;
	const Service *service;
	const Fault *untraced; /* Why the trace lacks one of its lines; or NULL. */
} Call;

const Offer *service_find(const Service *service, Str name); /* NULL if there is none. */

/* Open it before reading a request, in the job that will answer, and close it afterwards. */
void service_open_allowance(Service *service, Allowance *allowance);
/* Starts the call's clock. From here on its run can be observed and cancelled. */
void service_begin(Arena *a, Service *service, Call *call);
/* Waits for a place, and does the work. With a full queue it fails at once, by FAULT_SHORTAGE. */
void service_perform(Arena *a, Service *service, Call *call);
/* What the client is told of a failed call. It holds no key. */
Str service_complaint(Arena *a, const Call *call);
void service_cancel(Service *service, const char *who); /* Every call, now and to come. */

/*
 * Once no more calls are taken: waits until *busy is clear, for as long as the operator allows or
 * until another signal comes, and then cancels the calls that are left. The fault counts those.
 */
MUST_CHECK const Fault *service_drain(Arena *a, Service *service, const bool *busy);

#endif
