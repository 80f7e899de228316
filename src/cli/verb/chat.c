/* `crew chat`: turn after turn. The session is locked only during one, which has its own memory. */
#include <signal.h>
#include <unistd.h>

#include "base/random.h"
#include "base/reader.h"
#include "base/signals.h"
#include "cli/features.h"
#include "cli/setup.h"
#include "cli/term/editor.h"
#include "cli/term/screen.h"
#include "cli/term/status.h"
#include "cli/term/terminal.h"
#include "cli/verb/latest.h"

#define GUIDE "/new starts afresh; /exit or Ctrl-D leaves; Ctrl-C cancels a turn."

typedef struct {
	Invocation *inv;
	Str id;     /* If we made it up, it lies with `unsaved`. */
	bool fresh; /* Nothing is saved under the id yet. */
	bool typed; /* By a person, who can try again. */
	bool edited, over;
	StoreMemory unsaved;
	Reader lines;
	TurnConfig config;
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
	if (!chat->fresh && chat->inv->options->save)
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
static void take_turn(Arena *a, Chat *chat, Str text)
{
	Invocation *whole = chat->inv;
	Invocation turn = { .options = whole->options, .trace = whole->trace };
	invocation_begin(&turn, whole->timeout_ms, whole->run.observers);
	turn.run.id = chat->id;
	terminal_begin(turn.options);
	Message message = message_of_text(a, ROLE_USER, text);
	const Fault *f =
		turn_take(a, &turn.run, &chat->config, chat->fresh, message, &turn.outcome);
	if (!f) {
		chat->fresh = false;
		latest_note(a, &turn.run, &chat->config.store);
	}
	if (chat->typed && signals_caught() == SIGINT) {
		signals_forget();
		if (fault_is(f, FAULT_INTERRUPTED))
			f = fault(a, FAULT_INTERRUPTED, "cancelled; the session is as it was");
	}
	turn.outcome.fault = f;
	int status = terminal_conclude(a, &turn);

	if (chat->typed)
		chat->over = (f && signals_caught()) || standard_output->error;
	else
		chat->over = f || status;
	if (chat->over)
		whole->status = status;
}

static const Fault *converse(Arena *a, Chat *chat)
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
		take_turn(a, chat, message);
	}
	return NULL;
}

static const Fault *prepare(Arena *a, Invocation *inv, Chat *chat)
{
	const Options *o = inv->options;
	chat->inv = inv;
	chat->editor.a = a;
	chat->typed = isatty(STDIN_FILENO);
	chat->edited = chat->typed && screen_is_smart(STDERR_FILENO);
	TRY(setup_count_words(a, o, 0, "no message; crew ask does"));
	TRY(latest_choose(a, o, inv->run.deadline, &chat->id));
	if (!chat->id.n)
		start_afresh(chat);
	terminal_attend(a, inv);
	terminal_begin(o);
	TRY(setup_turns(a, inv, terminal_wants_stream(o), &chat->config));
	status_stop();
	chat->config.store.memory = &chat->unsaved;
	if (!chat->edited)
		TRY(reader_open(a, S("-"), MESSAGE_MAX, &chat->lines));
	return NULL;
}

const Fault *chat_main(Arena *a, Invocation *inv)
{

	Chat *chat = NEW(a, Chat, 1);
	const Fault *f = NULL;
	TRY(prepare(a, inv, chat));
	remark(a, chat, GUIDE);
	while (!f && !chat->over) {
		Arena turn = { 0 };
		f = fault_keep(a, converse(&turn, chat));
		arena_free(&turn);
		if (chat->typed && !chat->edited && signals_caught() == SIGINT) {
			signals_forget();
			f = NULL;
		}
	}
	say_how_to_resume(a, chat);
	return f;
}
