/* The words and the shapes are stored apart, since a pointer to each word would double the size. */
#include <string.h>

#include "cli/options.h"

#define TALK (FOR_TURN | FOR_ASK | FOR_CHAT)
#define WORK (TALK | FOR_RUN | FOR_DOCTOR)
#define CREWS (TALK | FOR_RUN | FOR_CHECK)
#define ALL 0xFF

#define OPTION(name, argument, preset, help, ...) name "\0" argument "\0" preset "\0" help "\0"
static const char words[] =
#include "cli/option_list.h"
	;
#undef OPTION

#define OPTION(name, argument, preset, help, field, type, ...) \
	{ offsetof(Options, field), OPTION_##type, __VA_ARGS__ },
static const struct Shape {
	uint16_t field;
	uint8_t type, forms;
	char letter;
} shapes[] = {
#include "cli/option_list.h"
};

Option option_table[COUNT(shapes) + 1];

static const char *after(const char *word)
{
	return word + strlen(word) + 1;
}

void option_table_bind(Options *o)
{
	const char *next = words;
	Option *option = option_table;
	for (const struct Shape *shape = shapes; shape < shapes + COUNT(shapes);
	     shape++, option++) {
		option->name = next;
		option->argument = after(option->name);
		option->preset = after(option->argument);
		option->help = after(option->preset);
		option->value = (char *)o + shape->field;
		option->type = shape->type;
		option->forms = shape->forms;
		option->letter = shape->letter;
		next = after(option->help);
	}
}
