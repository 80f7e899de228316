/* For the network's targets: a stream that gives the input a few bytes at a time. */
#ifndef FUZZ_NET_H
#define FUZZ_NET_H

#include "fuzz.h"
#include "net/stream.h"

typedef struct {
	Stream out;
	Str rest;
	size_t step;
} Drip;

static inline const Fault *drip_fill(Arena *a, Stream *self)
{
	Drip *drip = (Drip *)self;
	(void)a;
	self->unread = str_head(drip->rest, drip->step);
	drip->rest = str_skip(drip->rest, drip->step);
	return NULL;
}

/* Reads to the end, then notes any fault: all that a reader of the stream would see. */
static inline void drain(Arena *a, Stream *s, Buf *seen)
{
	Str piece;
	const Fault *f;
	while (!(f = stream_take(a, s, SIZE_MAX, &piece)) && piece.n)
		buf_add(seen, piece);
	if (f)
		buf_add(seen, f->text);
}

/* What is read must not depend on where the input was split. */
static inline int same_however_split(const uint8_t *data, size_t size,
                                     void (*read)(Arena *a, Stream *in, Buf *seen))
{
	Arena a = { 0 };
	Str input = { (const char *)data, size };
	Buf whole = { .a = &a }, split = { .a = &a };
	read(&a, &(Stream){ .unread = input }, &whole);
	Drip drip = { { .fill = drip_fill }, input, 1 + size % 5 };
	read(&a, &drip.out, &split);
	insist(str_eq(buf_str(&whole), buf_str(&split)));
	arena_free(&a);
	return 0;
}

#endif
