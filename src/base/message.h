/* One thing that was said: what the store keeps and the model is told. */
#ifndef BASE_MESSAGE_H
#define BASE_MESSAGE_H

#include "base/buf.h"

#define MESSAGE_MAX (8 * MIB)

typedef enum { ROLE_USER, ROLE_ASSISTANT } Role;

/* Another kind, such as an image, needs a case in message_text and a form in each dialect. */
typedef enum { CONTENT_TEXT } ContentKind;

typedef struct {
	ContentKind kind;
	Str data;
} Content;

typedef struct {
	Role role;
	const Content *parts;
	size_t part_count;
} Message;

typedef struct {
	const Message *at;
	size_t n;
} Messages;

Message message_of_text(Arena *a, Role role, Str text); /* The text is not copied. */
/* Its words, each part on a line of its own. A lone part is not copied. */
Str message_text(Arena *a, Message message);
size_t message_size(Message message); /* In bytes, for budgets and limits. */
const char *role_name(Role role);     /* As transcripts and routes spell it. */

#endif
