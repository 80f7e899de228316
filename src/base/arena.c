#include "base/arena.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/sanitizer.h"

/*
 * Small allocations share a block. A large one has its own, which realloc can stretch without
 * a copy. With ARENA_SHARE_NOTHING every allocation has its own, so that AddressSanitizer sees
 * each one's bounds and lifetime, and fault injection can fail each in turn.
 */
#if ADDRESS_SANITIZER || defined(ARENA_SHARE_NOTHING)
#define LARGE ((size_t)0)
#else
#define LARGE (16 * KIB)
#endif
#define SHARED (128 * KIB) /* Only the pages that are touched cost anything. */

typedef struct ArenaBlock {
	alignas(max_align_t) struct ArenaBlock *newer;
	struct ArenaBlock *older;
} Block;

void (*arena_exhausted)(void);

static _Noreturn void exhausted(void)
{
	if (arena_exhausted)
		arena_exhausted();
	_exit(1);
}

/* Makes a new block, or resizes one, and returns the memory that follows its header. */
static void *place_block(Arena *a, Block *old, size_t size)
{
	Block links = old ? *old : (Block){ .older = a->blocks };
	Block *block = size < SIZE_MAX / 2 ? realloc(old, sizeof *block + size) : NULL;
	if (!block)
		exhausted();
	*block = links;
	*(links.newer ? &links.newer->older : &a->blocks) = block;
	if (links.older)
		links.older->newer = block;
	return block + 1;
}

void *arena_bytes(Arena *a, size_t size)
{
	if (size > LARGE || !LARGE)
		return place_block(a, NULL, size);
	size = (size + 7) & ~(size_t)7;
	if (size >= a->room) {
		a->next = place_block(a, NULL, SHARED);
		a->room = SHARED;
	}
	a->next += size;
	a->room -= size;
	return a->next - size;
}

void *arena_array(Arena *a, size_t count, size_t size)
{
	if (__builtin_mul_overflow(count, size, &size))
		exhausted();
	return memset(arena_bytes(a, size), 0, size);
}

void *arena_grow(Arena *a, void *p, size_t old, size_t size)
{
	if (old > LARGE)
		return place_block(a, (Block *)p - 1, size);
	void *bigger = arena_bytes(a, size);
	return old ? memcpy(bigger, p, old) : bigger;
}

void *arena_room(Arena *a, void *items, size_t used, size_t *room, size_t size)
{
	if (used < *room)
		return items;
	size_t old = *room * size;
	*room = MAX(*room * 2, 4);
	return arena_grow(a, items, old, *room * size);
}

void arena_free(Arena *a)
{
	for (Block *block = a->blocks, *older; block; block = older) {
		older = block->older;
		free(block);
	}
	*a = (Arena){ 0 };
}

void arena_clear(Arena *a)
{
	if (!a->next || a->blocks->older) {
		arena_free(a);
		return;
	}
	a->next = (char *)(a->blocks + 1);
	a->room = SHARED;
}
