/* `crew run`: a project, once or for each of many rows. */
#include "base/random.h"
#include "cli/setup.h"
#include "cli/term/terminal.h"
#include "cli/trace.h"
#include "cli/verb/rows.h"
#include "cli/verb/verbs.h"

/* What the tools and the route keep until the process ends. */
typedef struct {
	Project project;

	Crew crew;
} LoadedCrew;

static const Fault *check_usage(Arena *a, const Options *o)
{
	TRY(setup_count_words(a, o, 1, "one folder; inputs go as -i NAME=VALUE"));
	if (o->shard.n && !o->each.n)
		return fault(a, FAULT_USAGE, "--shard needs --each");
	if (o->resume && !o->save)
		return fault(a, FAULT_USAGE, "--resume does not go with --no-save");
	return NULL;
}

static const Fault *prepare(Arena *a, Options *o, Json **inputs, Kickoff *k)
{
	LoadedCrew *loaded = NEW(a, LoadedCrew, 1);
	Store store;
	TRY(setup_project(a, o, &loaded->project, inputs));
	terminal_begin(o, k->deadline);
	if (!o->each.n) /* Missing inputs are the likeliest mistake, so they are told first. */
		TRY(project_fill(a, &loaded->project, *inputs, &k->project));
	TRY(setup_agents(a, o, "", k->deadline));
	TRY(crew_make(a, &o->agents, &loaded->project, o->agents.route.model.n, k->deadline,
	              &loaded->crew));
	TRY(setup_store(a, o, &store));
	k->crew = &loaded->crew;
	if (o->save)
		k->checkpoints = store.folder;
	return NULL;
}

const Fault *run_main(Arena *a, Options *o, Outcome *outcome)
{
	Kickoff k = { .meter.max_tokens = o->max_total_tokens,
		      .deadline = setup_deadline(o),
		      .resume = o->resume };
	Json *inputs;
	/* It names the run in the trace; no transcript is kept. */
	outcome->session_id = random_uuid(a);
	trace_session(outcome->session_id);
	TRY(check_usage(a, o));
	TRY(setup_settings(a, o));
	TRY(prepare(a, o, &inputs, &k));
	if (o->each.n)
		return rows_run(a, o, &k, inputs, outcome);
	const Fault *f = kickoff_run(a, &k, inputs);
	outcome_of_kickoff(outcome, &k);
	outcome->tool_calls = tools_calls_started();
	return setup_blame_deadline(a, o, k.deadline, f);
}
