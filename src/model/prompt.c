/* Gathering sections, and laying them out. */
#include "model/prompt.h"

void prompt_add(Arena *a, Prompt *prompt, const char *heading, Str body)
{
	if (body.n)
		PUSH(a, prompt, (PromptSection){ heading, body });
}

Str prompt_text(Arena *a, const Prompt *prompt)
{
	Buf text = buf_new(a);
	for (size_t i = 0; i < prompt->n; i++) {
		buf_join(&text, "\n\n", str_c(prompt->at[i].heading));
		buf_add(&text, prompt->at[i].body);
	}
	return buf_str(&text);
}

Message prompt_message(Arena *a, const Prompt *prompt)
{
	return message_of_text(a, ROLE_USER, prompt_text(a, prompt));
}
