#include "agent/budget.h"

#include "base/wait.h"

#define MINUTE SECONDS(60)

/* A request books its start before it waits, so that jobs which wait together do not burst. */
static const Fault *keep_to_rate(Arena *a, RateLimit *rate_limit, Deadline deadline)
{
	int64_t now = clock_now();
	if ((int64_t)rate_limit->starts.n < rate_limit->per_minute) {
		PUSH(rate_limit->a, &rate_limit->starts, now);
		return NULL;
	}
	int64_t start = MAX(now, rate_limit->starts.at[rate_limit->oldest] + MINUTE);
	rate_limit->starts.at[rate_limit->oldest] = start;
	rate_limit->oldest = (rate_limit->oldest + 1) % rate_limit->starts.n;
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

const Fault *budget_complete(Arena *a, const Budget *budget, const Conversation *conversation,
                             Reply *reply)
{
	*reply = (Reply){ 0 };
	TRY(check_budget(a, budget->meter));
	if (budget->rate_limit && budget->rate_limit->per_minute) {
		TRY(keep_to_rate(a, budget->rate_limit, budget->deadline));
		TRY(check_budget(a, budget->meter)); /* Others have spent meanwhile. */
	}
	const Fault *f = model_complete(a, budget->route, conversation, budget->deadline, reply);
	for (Meter *meter = budget->meter; meter; meter = meter->whole) {
		usage_add(&meter->usage, reply->usage);
		meter->tokens += reply->tokens;
	}
	return f;
}
