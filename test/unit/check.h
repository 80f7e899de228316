/* check.h: unit tests. TEST(name) { ... } registers itself and is given a fresh arena, `a`.
 * A check that fails is reported and ends its test. */
#ifndef CHECK_H
#define CHECK_H

#include "base/arena.h"
#include "base/fault.h"
#include "base/str.h"

#include <stdbool.h>

typedef struct Test {
	const char *file, *name;
	void (*run)(Arena *a);
	struct Test *next;
} Test;

/* Where a check stands and what it says. */
typedef struct {
	const char *file;
	int line;
	const char *text;
} CheckSite;

void check_register(Test *test);
_Noreturn void check_failed(CheckSite site);
void check_int(CheckSite site, long long got, long long want);
void check_str(CheckSite site, Str got, const char *want);
void check_ok(CheckSite site, const Fault *f);
void check_fault(CheckSite site, const Fault *f, FaultKind kind, const char *words);

#define TEST(name)                                                     \
	static void test_##name(Arena *a);                             \
	__attribute__((constructor)) static void register_##name(void) \
	{                                                              \
		static Test test = { __FILE__, #name, test_##name };   \
		check_register(&test);                                 \
	}                                                              \
	static void test_##name(__attribute__((unused)) Arena *a)

#define CHECK_SITE(text) ((CheckSite){ __FILE__, __LINE__, text })

#define CHECK(...) ((__VA_ARGS__) ? (void)0 : check_failed(CHECK_SITE(#__VA_ARGS__)))
#define CHECK_INT(got, want) check_int(CHECK_SITE(#got), (long long)(got), (long long)(want))
#define CHECK_STR(got, want) check_str(CHECK_SITE(#got), got, want)
#define CHECK_OK(...) check_ok(CHECK_SITE(#__VA_ARGS__), __VA_ARGS__)
/* The fault is of this kind, and its text holds these words. */
#define CHECK_FAULT(f, kind, words) check_fault(CHECK_SITE(#f), f, kind, words)

#endif
