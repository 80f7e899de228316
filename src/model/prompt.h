/* A prompt is a list of sections, so each concern adds its own without knowing of the others. */
#ifndef MODEL_PROMPT_H
#define MODEL_PROMPT_H

#include "base/message.h"

typedef struct {
	const char *heading; /* With whatever parts it from the body, such as ": ". May be empty. */
	Str body;
} PromptSection;

typedef LIST(PromptSection) Prompt;

/* A section with no body is left out, heading and all. */
void prompt_add(Arena *a, Prompt *prompt, const char *heading, Str body);
Str prompt_text(Arena *a, const Prompt *prompt);        /* With a blank line between sections. */
Message prompt_message(Arena *a, const Prompt *prompt); /* That text, as the user's. */

#endif
