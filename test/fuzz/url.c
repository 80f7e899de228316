/* The input is a URL, a newline, and a reference (which also serves as NO_PROXY). */
#include "fuzz.h"
#include "net/proxy.h"

/* It can stand in a request line, and reads back as itself. */
static void check(Arena *a, const Url *url)
{
	Url again;
	Str text = url_text(a, url);
	for (size_t i = 0; i < text.n; i++)
		insist(text.p[i] > ' ' && text.p[i] < 0x7F);
	if (text.n > URL_MAX)
		return;
	insist(!url_parse(a, text, &again) && url_same_origin(url, &again) && !again.login.n);
	insist(str_eq(url_text(a, &again), text));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	Arena a = { 0 };
	Str text, reference;
	Url base, resolved;
	str_cut((Str){ (const char *)data, size }, "\n", &text, &reference);
	if (!url_parse(&a, text, &base)) {
		check(&a, &base);
		url_is_loopback(&base);
		proxy_is_bypassed(reference, base.host);
		if (!url_resolve(&a, &base, reference, &resolved))
			check(&a, &resolved);
	}
	arena_free(&a);
	return 0;
}
