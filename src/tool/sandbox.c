#include "tool/sandbox.h"

#include "tool/warden.h"

const Fault *sandbox_check(Arena *a)
{
	return fault(a, FAULT_CONFIG, "this build has no sandbox");
}

const Fault *sandbox_describe(Arena *a, Str *words)
{
	*words = S("");
	return sandbox_check(a);
}

const Fault *sandbox_enter(Arena *a, const Workplace *place, Str program, int handover)
{
	(void)place, (void)program, (void)handover;
	return sandbox_check(a);
}

int warden_take_over(int socket)
{
	(void)socket;
	return -1;
}

void warden_answer(int requests)
{
	(void)requests;
}
