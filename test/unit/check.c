/* check.c: runs the registered tests whose file or name holds the word given, or all of them. */
#include "check.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static Test *tests, **last = &tests;
static const Test *current;
static jmp_buf abandon;

void check_register(Test *test)
{
	*last = test;
	last = &test->next;
}

static void show(const char *label, const char *p, size_t n)
{
	printf("  %s \"", label);
	for (size_t i = 0; i < n && i < 2000; i++) {
		unsigned char c = (unsigned char)p[i];
		printf(c < ' ' || c > '~' ? "\\x%02x" : "%c", c);
	}
	printf("\" (%zu bytes)\n", n);
}

static void report(CheckSite site)
{
	printf("FAIL %s:%d: %s: %s\n", site.file, site.line, current->name, site.text);
}

void check_failed(CheckSite site)
{
	report(site);
	longjmp(abandon, 1);
}

void check_int(CheckSite site, long long got, long long want)
{
	if (got == want)
		return;
	report(site);
	printf("  got  %lld\n  want %lld\n", got, want);
	longjmp(abandon, 1);
}

void check_str(CheckSite site, Str got, const char *want)
{
	if (got.n == strlen(want) && (!got.n || memcmp(got.p, want, got.n) == 0))
		return;
	report(site);
	show("got ", got.p, got.n);
	show("want", want, strlen(want));
	longjmp(abandon, 1);
}

void check_ok(CheckSite site, const Fault *f)
{
	if (!f)
		return;
	report(site);
	show("fault", f->text.p, f->text.n);
	longjmp(abandon, 1);
}

void check_fault(CheckSite site, const Fault *f, FaultKind kind, const char *words)
{
	if (f && f->kind == kind && memmem(f->text.p, f->text.n, words, strlen(words)))
		return;
	report(site);
	printf("  want a fault of kind %d with \"%s\"\n", (int)kind, words);
	if (f) {
		printf("  got  kind %d\n", (int)f->kind);
		show("got ", f->text.p, f->text.n);
	}
	longjmp(abandon, 1);
}

static bool passes(const Test *test, Arena *a)
{
	current = test;
	if (setjmp(abandon))
		return false;
	test->run(a);
	return true;
}

int main(int argc, char **argv)
{
	const char *word = argc > 1 ? argv[1] : "";
	int passed = 0, failed = 0;
	/* Unbuffered, so that a test which forks or crashes neither repeats nor loses a line. */
	setvbuf(stdout, NULL, _IONBF, 0);
	for (const Test *test = tests; test; test = test->next) {
		if (!strstr(test->name, word) && !strstr(test->file, word))
			continue;
		Arena arena = { 0 };
		if (passes(test, &arena))
			passed++;
		else
			failed++;
		arena_free(&arena);
	}
	printf("%d passed, %d failed\n", passed, failed);
	return failed || !passed ? EXIT_FAILURE : EXIT_SUCCESS;
}
