#include "base/jobs.h"

#include "base/wait.h"

typedef struct {
	Job *job;
	void *context;
	size_t next, count;
	size_t lanes; /* Fibers at work on it, the caller included. Each holds a place. */
	bool busy;
} Batch;

/* A fiber with its assignment. Idle ones are kept, so their number never passes the peak. */
typedef struct Worker {
	Waiter start;
	Batch *batch;
	struct Worker *next;
} Worker;

static size_t free_places;
static Worker *workers;
static Arena worker_memory;

void jobs_limit(size_t at_once)
{
	free_places = at_once - 1;
}

static void recruit(Batch *batch);

static void work_on(Batch *batch)
{
	while (batch->next < batch->count) {
		size_t index = batch->next++;
		recruit(batch);
		if (!batch->job(batch->context, index))
			batch->count = 0;
	}
	/* The last lane to end hands its place to the caller. */
	batch->busy = --batch->lanes > 0;
	free_places += batch->busy;
}

static void worker_main(void)
{
	Worker *self = workers;
	while (self->start.fiber != fiber_current())
		self = self->next;
	for (;;) {
		work_on(self->batch);
		self->batch = NULL;
		wait_yield();
	}
}

static Worker *idle_worker(void)
{
	for (Worker *w = workers; w; w = w->next)
		if (!w->batch)
			return w;
	Fiber *fiber = fiber_new(worker_main);
	if (!fiber)
		return NULL;
	Worker *w = NEW(&worker_memory, Worker, 1);
	*w = (Worker){ .start = { .fiber = fiber, .ready = true }, .next = workers };
	return workers = w;
}

/* Adds one lane, which will add the next. Without memory for it, the work is only slower. */
static void recruit(Batch *batch)
{
	Worker *w = free_places && batch->next < batch->count ? idle_worker() : NULL;
	if (!w)
		return;
	free_places--;
	batch->lanes++;
	w->batch = batch;
	wait_enqueue(&w->start);
}

void jobs_run(size_t count, Job *job, void *context)
{
	Batch batch = { .job = job, .context = context, .count = count, .lanes = 1 };
	work_on(&batch);
	if (!batch.busy)
		return;
	/* Each job has its own deadline and hears signals, so this wait needs neither. */
	Waiter all = { fiber_current(), .busy = &batch.busy, .deadline = DEADLINE_NEVER,
		       .ignores_signals = true };
	wait_enqueue(&all);
	wait_yield();
}
