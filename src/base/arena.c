#include "base/arena.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/sanitizer.h"

/*
 * Small allocations share a block. A large one has its own, which the kernel can stretch without
 * a copy. With ARENA_SHARE_NOTHING every allocation has its own, so that fault injection can fail
 * each in turn; and so it is under AddressSanitizer, which then sees each one's bounds and life.
 */
#if ADDRESS_SANITIZER || defined(ARENA_SHARE_NOTHING)
#define LARGE ((size_t)0)
#else
#define LARGE (16 * KIB)
#endif
#define SHARED (128 * KIB - sizeof(Block)) /* Only the pages that are touched cost anything. */

typedef struct ArenaBlock {
	alignas(max_align_t) struct ArenaBlock *newer;
	struct ArenaBlock *older;
	size_t size; /* With this header. */
} Block;

void (*arena_exhausted)(void);

#if ADDRESS_SANITIZER || defined(ARENA_SHARE_NOTHING)
#define obtain realloc
#define release free
#else
static Block *spares[2]; /* Scratch arenas come and go, and a fresh page is dear. */

static Block *obtain(Block *old, size_t size)
{
	for (size_t i = 0; i < COUNT(spares) && !old; i++) {
		Block *spare = spares[i];
		if (spare && spare->size == size) {
			spares[i] = NULL;
			return spare;
		}
	}
	/* A block of its own is about to be filled, and pages are cheaper all at once. */
	int flags = MAP_PRIVATE | MAP_ANONYMOUS | (size > sizeof *old + SHARED ? MAP_POPULATE : 0);
	void *memory = old ? mremap(old, old->size, size, MREMAP_MAYMOVE)
	                   : mmap(NULL, size, PROT_READ | PROT_WRITE, flags, -1, 0);
	return memory == MAP_FAILED ? NULL : memory;
}

static void release(Block *block)
{
	Block **place = &spares[spares[0] != NULL];
	if (!*place && block->size == sizeof *block + SHARED)
		*place = block;
	else
		munmap(block, block->size);
}
#endif

static _Noreturn void exhausted(void)
{
	if (arena_exhausted)
		arena_exhausted();
	_exit(1);
}

/* Makes a new block, or resizes one, and returns the memory that follows its header. */
static void *place_block(Arena *a, Block *old, size_t size)
{
	Block header = old ? *old : (Block){ .older = a->blocks };
	header.size = sizeof header + size;
	Block *block = size < SIZE_MAX / 2 ? obtain(old, header.size) : NULL;
	if (!block)
		exhausted();
	*block = header;
	*(header.newer ? &header.newer->older : &a->blocks) = block;
	if (header.older)
		header.older->newer = block;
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

void *arena_push(Arena *a, void *list, size_t size)
{
	struct __attribute__((may_alias)) {
		char *at;
		size_t n, room;
	} *any = list;
	if (any->n >= any->room) {
		size_t old = any->room * size;
		any->room = MAX(any->room * 2, 4);
		any->at = arena_grow(a, any->at, old, any->room * size);
	}
	return any->at + size * any->n++;
}

void arena_free(Arena *a)
{
	for (Block *block = a->blocks, *older; block; block = older) {
		older = block->older;
		release(block);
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
