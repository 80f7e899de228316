/* One thing that was said: what the store keeps and the model is told. */
#ifndef BASE_MESSAGE_H
#define BASE_MESSAGE_H

#include "base/str.h"

#define MESSAGE_MAX (8 * MIB)

typedef struct {
	Str text;
	bool assistant; /* Else the user. */
} Message;

typedef struct {
	const Message *at;
	size_t n;
} Messages;

#endif
