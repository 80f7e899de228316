/* Any bytes, taken as a page, give valid UTF-8 with no control characters but tab and line end. */
#include "tool/web/html.h"
#include "tool/web/charset.h"

#include "base/utf8.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	Arena a = { 0 };
	Str page = charset_decode(&a, (Str){ (const char *)data, size }, S("text/html"));
	Str text = html_read(&a, page, S("https://site.test/a/b?q")).text;
	if (utf8_clean(&a, page).p != page.p || utf8_clean(&a, text).p != text.p)
		abort();
	for (size_t i = 0; i < text.n; i++)
		if ((unsigned char)text.p[i] < ' ' && !char_in(text.p[i], "\t\n"))
			abort();
	arena_free(&a);
	return 0;
}
