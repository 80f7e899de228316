/*
 * A position-independent binary fixes its own pointers as it starts. Listing them in ELF's packed
 * form (RELR) saves 12 KiB and three pages of every start, but musl reads that form only from
 * 1.2.4. So the Makefile routes musl's start-up through here. Other builds do not use this file.
 */
#include <stddef.h>
#include <stdint.h>

enum { TAG_RELR_SIZE = 35, TAG_RELR = 36 };

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names. */
typedef int Main(int argc, char **argv);
Main main;
int __real___libc_start_main(Main *entry, int argc, char **argv, void *init, void *fini, void *ld);
int __wrap___libc_start_main(Main *entry, int argc, char **argv);

#ifdef CREW_PACKED_RELOCATIONS
extern __attribute__((visibility("hidden"))) char __ehdr_start[];
extern __attribute__((visibility("hidden"))) const uintptr_t _DYNAMIC[];

static uintptr_t dynamic_value(uintptr_t tag)
{
	const uintptr_t *pair = _DYNAMIC;
	while (pair[0] && pair[0] != tag)
		pair += 2;
	return pair[1];
}

/* An even word is the place of a pointer; an odd one, a bitmap of the pointers that follow. */
static void relocate(char *base)
{
	const uintptr_t *words = (const void *)(base + dynamic_value(TAG_RELR));
	uintptr_t *next = (void *)base;
	for (size_t i = 0; i < dynamic_value(TAG_RELR_SIZE) / sizeof *words; i++) {
		uintptr_t bits = words[i] & 1 ? words[i] >> 1 : 1;
		uintptr_t *place = words[i] & 1 ? next : (void *)(base + words[i]);
		next = place + (words[i] & 1 ? 8 * sizeof bits - 1 : 1);
		for (; bits; bits >>= 1, place++)
			if (bits & 1)
				*place += (uintptr_t)base;
	}
}

__attribute__((used)) int __wrap___libc_start_main(Main *entry, int argc, char **argv)
{
	static const volatile void *volatile itself = &itself;
	(void)entry; /* It may have been read from a pointer that was not yet fixed. */
	if (itself != &itself)
		relocate(__ehdr_start);
	return __real___libc_start_main(main, argc, argv, NULL, NULL, NULL);
}
#endif
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
