#include "cli/verb/rows.h"

#include <unistd.h>

#include "base/file.h"
#include "base/jobs.h"
#include "base/reader.h"
#include "base/wait.h"
#include "cli/setup.h"

#define AHEAD 8 /* For each job, how many finished rows may wait behind a slow one. */

typedef struct {
	Arena memory;
	Str envelope;
	bool taken;
} Slot;

typedef struct {
	Arena *a;
	const Options *o;
	Kickoff *model;
	const Json *inputs;
	bool reading;
	const Fault *fault; /* What ended the whole batch. */
	int64_t shard, shards;
	size_t rows;                                      /* Read so far, of all shards. */
	size_t started, finished, printed, failed, total; /* Of this shard. */
	Slot *slots;
	size_t slot_count;
	Str session_id;
	Reader lines;
} Batch;

static const Fault *read_shard(Arena *a, Str text, Batch *b)
{
	Str index, count;
	str_cut(str_or(text, S("0/1")), "/", &index, &count);
	if (str_to_int(index, &b->shard) && str_to_int(count, &b->shards) && b->shard >= 0 &&
	    b->shard < b->shards)
		return NULL;
	return fault(a, FAULT_USAGE, "--shard takes I/N with I from 0 to N-1, not '%.*s'",
	             FMT(text));
}

/* This shard's next row, good until the next call; empty at the end. Blank lines are no rows. */
static const Fault *next_row(Arena *a, Batch *b, Str *row)
{
	for (;;) {
		bool more;
		TRY(reader_line(a, &b->lines, b->model->deadline, row, &more));
		*row = str_trim(*row);
		if (!more || (row->n && (int64_t)b->rows++ % b->shards == b->shard))
			return NULL;
	}
}

/* Only to tell how long is left, so a pipe goes uncounted. */
static const Fault *count_rows(Arena *a, Batch *b)
{
	if (!b->lines.regular)
		return NULL;
	for (Str row = S("more"); row.n; b->total += row.n > 0)
		TRY(next_row(a, b, &row));
	b->rows = 0;
	reader_rewind(&b->lines);
	return NULL;
}

/* Takes the next row and a slot for it, one job at a time. *slot is NULL at the end. */
static const Fault *claim(Arena *a, Batch *b, Slot **slot, Str *row, size_t *number)
{
	Slot *next = &b->slots[b->started % b->slot_count];
	TRY(wait_while(a, &next->taken, b->model->deadline));
	TRY(next_row(a, b, row));
	if (!row->n)
		return NULL;
	*row = str_copy(a, *row);
	*number = b->rows;
	*slot = next;
	next->taken = true;
	b->started++;
	return NULL;
}

static const Fault *run_row(Arena *a, Batch *b, Str row, Outcome *outcome)
{
	Json *values;
	TRY(setup_read_object(a, str_fmt(a, "row %zu", outcome->row).p, row, &values));
	Kickoff k = *b->model;
	k.meter = (Meter){ .whole = &b->model->meter };
	const Fault *f = kickoff_run(a, &k, setup_merge_inputs(a, b->inputs, values));
	outcome_of_kickoff(outcome, &k);
	return setup_blame_deadline(a, b->o, k.deadline, f);
}

static void print_due(Batch *b)
{
	for (Slot *slot; (slot = &b->slots[b->printed % b->slot_count])->envelope.n; b->printed++) {
		if (!file_write_all(STDOUT_FILENO, slot->envelope) && !b->fault)
			b->fault =
				fault_errno(b->a, FAULT_STORE, "cannot write to standard output");
		arena_free(&slot->memory);
		*slot = (Slot){ 0 };
	}
}

static void finish_row(Arena *a, Batch *b, Slot *slot, const Outcome *outcome)
{
	slot->envelope = str_copy(&slot->memory, outcome_envelope(a, outcome));
	b->failed += outcome->fault != NULL;
	event_report(&(Event){ EVENT_ROW_DONE, .number = ++b->finished, .total = b->total,
	                       .failed = outcome->fault });
	print_due(b);
}

static bool do_row(void *context, size_t index)
{
	Batch *b = context;
	Arena scratch = { 0 };
	Outcome outcome = { .session_id = b->session_id };
	Slot *slot = NULL;
	Str row;
	(void)index;
	const Fault *f = wait_check(&scratch, b->model->deadline);
	if (!f)
		f = wait_while(&scratch, &b->reading, b->model->deadline);
	if (!f && !b->fault) {
		b->reading = true;
		f = claim(&scratch, b, &slot, &row, &outcome.row);
		b->reading = false;
	}
	b->fault = b->fault ? b->fault : fault_keep(b->a, f);
	if (slot) {
		outcome.fault = run_row(&scratch, b, row, &outcome);
		finish_row(&scratch, b, slot, &outcome);
	}
	arena_free(&scratch);
	return slot && !b->fault;
}

const Fault *rows_run(Arena *a, const Options *o, Kickoff *model, const Json *inputs,
                      Outcome *outcome)
{
	Batch b = { a, o, model, inputs, .session_id = outcome->session_id };
	b.slot_count = AHEAD * (size_t)o->jobs;
	b.slots = NEW(a, Slot, b.slot_count);
	outcome->as_envelope = false; /* From here, standard output is the rows' alone. */
	TRY(read_shard(a, o->shard, &b));
	TRY(reader_open(a, o->each, MESSAGE_MAX, &b.lines));
	b.fault = count_rows(a, &b);
	if (!b.fault)
		jobs_run(SIZE_MAX, do_row, &b);
	reader_close(&b.lines);
	outcome->usage = model->meter.usage;
	outcome->status = b.failed > 0;
	return setup_blame_deadline(a, o, model->deadline, b.fault);
}
