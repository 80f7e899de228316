#include "cli/term/live.h"

#include "base/output.h"
#include "base/secret.h"
#include "cli/term/glyph.h"
#include "cli/term/status.h"

static Arena memory, scratch;
static Buf words;    /* Of this request, scrubbed. */
static size_t shown; /* The rest may be the start of a key. */

static void forget(void)
{
	arena_free(&memory);
	words = (Buf){ .a = &memory };
	shown = 0;
}

static void show(Str piece, bool last)
{
	arena_clear(&scratch);
	buf_add(&words, piece);
	Str fresh = str_copy(&scratch, secret_scrub(&scratch, str_skip(buf_str(&words), shown)));
	words.n = shown;
	buf_add(&words, fresh);
	fresh.n -= last ? 0 : secret_pending(fresh);
	shown += fresh.n;

	Buf harmless = buf_new(&scratch);
	glyphs_add(&harmless, fresh, GLYPHS_PROSE);
	if (last && shown && !str_ends(buf_str(&words), "\n"))
		buf_byte(&harmless, '\n');
	status_yield(true);
	output_add(standard_output, buf_str(&harmless));
}

static void finish(bool failed)
{
	if (failed)
		words.n = shown;
	show(S(""), true);
	status_yield(false);
	if (failed && shown)
		status_log(S("[the reply broke off here, and is not kept]"));
	if (failed)
		forget();
}

void live_note(const Event *event)
{
	if (event->kind == EVENT_REQUEST && words.n)
		forget();
	words.a = &memory;
	if (event->kind == EVENT_TEXT)
		show(event->text, false);
	if (event->kind == EVENT_REPLY && words.n)
		finish(event->failed);
}

bool live_has_shown(Str answer)
{
	Str said = str_trim(buf_str(&words));
	bool same = answer.n <= said.n && str_eq(str_skip(said, said.n - answer.n), answer);
	forget();
	return same;
}
