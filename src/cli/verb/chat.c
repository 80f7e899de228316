/* `crew chat`: turn after turn. The session is locked only during one, which has its own memory. */
#include <signal.h>
#include <unistd.h>

#include "base/random.h"
#include "base/reader.h"
#include "base/signals.h"
#include "cli/setup.h"
#include "cli/term/editor.h"
#include "cli/term/screen.h"
#include "cli/term/status.h"
#include "cli/term/terminal.h"
#include "cli/turn.h"
#include "cli/verb/latest.h"
#include "cli/verb/verbs.h"

#define GUIDE "/new starts afresh; /exit or Ctrl-D leaves; Ctrl-C cancels a turn."

typedef struct {
	const Options *o;
	Str id;     /* If we made it up, it lies with `unsaved`. */
	bool fresh; /* Nothing is saved under the id yet. */
	bool typed; /* By a person, who can try again. */
	bool edited, over;
	StoreMemory unsaved;
	Reader lines;
	Engine engine;
	Editor editor;
} Chat;

static void remark(Arena *a, const Chat *chat, const char *text)
{
	if (chat->typed)
		status_log(screen_tint(a, STDERR_FILENO, TINT_DIM, str_c(text)));
}

static void start_afresh(Chat *chat)
{
	arena_free(&chat->unsaved.arena);
	chat->unsaved = (StoreMemory){ 0 };
	chat->id = random_uuid(&chat->unsaved.arena);
	chat->fresh = true;
}

static void say_how_to_resume(Arena *a, const Chat *chat)
{
	if (!chat->fresh && chat->o->save)
		remark(a, chat, str_fmt(a, "To go on: crew chat -s %.*s", FMT(chat->id)).p);
}

static const Fault *read_message(Arena *a, Chat *chat, Str *message, bool *found)
{
	if (chat->edited)
		return editor_read(a, &chat->editor, message, found);
	if (chat->typed)
		screen_write(EDITOR_PROMPT);
	const Fault *f = reader_line(a, &chat->lines, signals_deadline(), message, found);
	if (chat->typed && (f || !*found))
		screen_write("\n");
	return f;
}

/* A script stops at the first turn that fails, since its next line may rest on the answer. */
static void take_turn(Arena *a, Chat *chat, Str message, Outcome *outcome)
{
	Deadline deadline = setup_deadline(chat->o);
	Outcome turn = { .session_id = chat->id, .exit_zero = outcome->exit_zero };
	terminal_begin(chat->o, deadline);
	turn.fault = turn_take(a, &chat->engine, chat->fresh, message, deadline, &turn);
	turn.signal_number = signals_caught();
	tools_clean_up();
	if (!turn.fault) {
		chat->fresh = false;
		latest_note(a, &chat->engine.store, chat->id);
	}
	bool cancelled = chat->typed && turn.signal_number == SIGINT;
	if (cancelled && fault_is(turn.fault, FAULT_INTERRUPTED))
		turn.fault = fault(a, FAULT_INTERRUPTED, "cancelled; the session is as it was");
	if (cancelled)
		signals_forget();
	outcome->status = terminal_conclude(a, &turn);
	chat->over = turn.fault && signals_caught();
	if (!chat->typed)
		chat->over = turn.fault || outcome->status;
	else if (!chat->over)
		outcome->status = 0;
}

static const Fault *converse(Arena *a, Chat *chat, Outcome *outcome)
{
	Str message;
	bool found;
	TRY(read_message(a, chat, &message, &found));
	Str word = str_trim(message);
	if (!found || str_among(word, "/exit /quit")) {
		chat->over = true;
	} else if (str_is(word, "/new")) {
		say_how_to_resume(a, chat);
		start_afresh(chat);
		remark(a, chat, "This is a new session.");
	} else if (chat->typed && str_eat(&word, "/") && str_made_of(word, "?")) {
		remark(a, chat, GUIDE);
	} else if (word.n) {
		take_turn(a, chat, message, outcome);
	}
	return NULL;
}

static const Fault *prepare(Arena *a, Options *o, Chat *chat)
{
	Deadline deadline = setup_deadline(o);
	chat->o = o;
	chat->editor.a = a;
	chat->typed = isatty(STDIN_FILENO);
	chat->edited = chat->typed && screen_is_smart(STDERR_FILENO);
	TRY(setup_count_words(a, o, 0, "no message; crew ask does"));
	TRY(latest_choose(a, o, &chat->id));
	if (!chat->id.n)
		start_afresh(chat);
	terminal_begin(o, deadline);
	TRY(turn_prepare(a, o, deadline, &chat->engine));
	status_stop();
	chat->engine.live = terminal_wants_stream(o);
	chat->engine.store.memory = &chat->unsaved;
	return chat->edited ? NULL : reader_open(a, S("-"), MESSAGE_MAX, &chat->lines);
}

const Fault *chat_main(Arena *a, Options *o, Outcome *outcome)
{
	Chat *chat = NEW(a, Chat, 1);
	const Fault *f = NULL;
	TRY(prepare(a, o, chat));
	remark(a, chat, GUIDE);
	while (!f && !chat->over) {
		Arena turn = { 0 };
		f = fault_keep(a, converse(&turn, chat, outcome));
		arena_free(&turn);
		if (chat->typed && !chat->edited && signals_caught() == SIGINT) {
			signals_forget();
			f = NULL;
		}
	}
	say_how_to_resume(a, chat);
	return f;
}
