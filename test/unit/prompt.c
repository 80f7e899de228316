/* Prompts and messages as text. */
#include "model/prompt.h"

#include "check.h"

TEST(sections_stand_in_order_and_empty_ones_leave_no_heading)
{
	Prompt prompt = { 0 };
	prompt_add(a, &prompt, "Notes: ", S(""));
	prompt_add(a, &prompt, "", S("Who you are."));
	prompt_add(a, &prompt, "Context:\n", S(""));
	prompt_add(a, &prompt, "Task: ", S("Count."));
	CHECK_STR(prompt_text(a, &prompt), "Who you are.\n\nTask: Count.");
}

TEST(a_messages_parts_read_as_lines)
{
	const Content parts[] = { { CONTENT_TEXT, S("one") }, { CONTENT_TEXT, S("two") } };
	Message message = { .role = ROLE_USER, .parts = parts, .part_count = COUNT(parts) };
	CHECK_STR(message_text(a, message), "one\ntwo");
	CHECK_INT(message_size(message), 6);
}
