#include "agent/ration.h"

#include "base/wait.h"

#define MINUTE SECONDS(60)

/* A request books its start before it waits, so that jobs which wait together do not burst. */
static const Fault *keep_pace(Arena *a, Pace *pace, Deadline deadline)
{
	int64_t now = clock_now();
	if ((int64_t)pace->starts.n < pace->per_minute) {
		PUSH(pace->a, &pace->starts, now);
		return NULL;
	}
	int64_t start = MAX(now, pace->starts.at[pace->oldest] + MINUTE);
	pace->starts.at[pace->oldest] = start;
	pace->oldest = (pace->oldest + 1) % pace->starts.n;
	if (start == now)
		return NULL;
	event_report(&(Event){ EVENT_RETRY, .text = S("keeping to max_rpm"), .ms = start - now });
	return fault_in(a, wait_sleep(a, start - now, deadline), "keeping to max_rpm");
}

static const Fault *check_budget(Arena *a, const Meter *meter)
{
	for (; meter; meter = meter->whole)
		if (meter->max_tokens && meter->tokens >= meter->max_tokens)
			return fault(a, FAULT_LIMIT,
			             "%lld tokens are spent, and --max-total-tokens is %lld",
			             (long long)meter->tokens, (long long)meter->max_tokens);
	return NULL;
}

const Fault *ration_complete(Arena *a, const Ration *ration, const Conversation *talk, Reply *reply)
{
	*reply = (Reply){ 0 };
	TRY(check_budget(a, ration->meter));
	if (ration->pace && ration->pace->per_minute) {
		TRY(keep_pace(a, ration->pace, ration->deadline));
		TRY(check_budget(a, ration->meter)); /* Others have spent meanwhile. */
	}
	const Fault *f = model_complete(a, ration->route, talk, ration->deadline, reply);
	for (Meter *meter = ration->meter; meter; meter = meter->whole) {
		usage_add(&meter->usage, reply->usage);
		meter->tokens += reply->tokens;
	}
	return f;
}
