/* Randomness from the kernel, for ids, temporary names and jitter. */
#ifndef BASE_RANDOM_H
#define BASE_RANDOM_H

#include "base/buf.h"

/* False if the kernel has none to give. The bytes then differ between calls but are guessable. */
bool random_fill(void *bytes, size_t count);
Str random_word(Arena *a, size_t length); /* Letters and digits. */
Str random_uuid(Arena *a);

#endif
