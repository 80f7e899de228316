/* `crew sessions`: list, show, remove and prune transcripts. Reading them takes no lock. */
#include <sys/stat.h>
#include <unistd.h>

#include "base/date.h"
#include "base/file.h"
#include "base/secret.h"
#include "base/utf8.h"
#include "base/wait.h"
#include "cli/features.h"
#include "cli/setup.h"
#include "cli/term/glyph.h"
#include "cli/term/screen.h"
#include "cli/term/status.h"
#include "cli/verb/session_folder.h"

#define FIRST_WORDS 80 /* Bytes. */
#define DATE_DIGITS 12
#define LAST_DATE INT64_C(999999999999)

typedef struct {
	const Options *o;
	JsonWriter page; /* Plain text goes into its `out` too. */
	Deadline deadline;
	Store store; /* For reading. */
} Request;

/* ---- list ---- */

/* Each key is a date counted backwards and then an id, so that sorting puts the newest first. */
static const Fault *gather(Arena *a, const Store *store, Str folder, StrList *keys)
{
	StrList names;
	TRY(session_folder_list(a, folder, &names));
	for (size_t i = 0; i < names.n; i++) {
		struct stat info;
		Str id = session_folder_id_of(a, names.at[i]),
		    path = path_join(a, folder, names.at[i]);
		if (!id.n || stat(path_z(a, path), &info) || !S_ISREG(info.st_mode))
			continue;
		if (folder.p == store->folder.p || str_eq(path, store_path(a, store, id)))
			str_push(a, keys,
			         str_fmt(a, "%0*lld%.*s", DATE_DIGITS,
			                 (long long)(LAST_DATE - MAX(info.st_mtime, 0)), FMT(id)));
	}
	return NULL;
}

typedef struct {
	Str id, words; /* A NUL follows the id, as it does its key. */
	int64_t date, turns;
	const Fault *fault;
} Entry;

static void read_entry(Arena *a, const Request *r, Str key, Entry *entry)
{
	Session session;
	str_to_int(str_take(&key, DATE_DIGITS), &entry->date);
	entry->date = LAST_DATE - entry->date;
	entry->id = key;
	entry->words = S("");
	entry->fault = store_open(a, &r->store, key, false, r->deadline, &session);
	for (size_t i = 0; i < session.messages.n; i++)
		if (session.messages.at[i].role == ROLE_USER && !entry->turns++)
			entry->words =
				secret_scrub(a, str_trim(message_text(a, session.messages.at[i])));
	if (entry->fault)
		str_cut(entry->fault->text, "\n", &entry->words, &key);
}

static void put_entry(Arena *a, JsonWriter *w, const Entry *entry)
{
	json_add(w, "{'id':%z,'updated':%s", entry->id.p, date_text(a, entry->date));
	if (entry->fault)
		json_add(w, "'error':%s}", entry->words);
	else
		json_add(w, "'turns':%d,'first_words':%s}", entry->turns,
		         utf8_head(entry->words, FIRST_WORDS));
}

#define ROW "%-*s  %7s  %6s  %s\n"

static void add_row(Arena *a, Buf *page, int id_width, const Entry *entry)
{
	size_t room = MAX(screen_output_width(120), (size_t)id_width + 40) - (size_t)id_width - 20;
	const char *age = status_span(a, SECONDS(date_now() - entry->date)).p;
	const char *turns = entry->fault ? "broken" : str_fmt(a, "%d", (int)entry->turns).p;
	const char *words =
		entry->fault ? "(see sessions show)" : str_z(a, glyphs_fit(a, entry->words, room));
	buf_fmt(page, ROW, id_width, entry->id.p, age, turns, words);
}

static const Fault *list(Arena *a, Request *r)
{
	StrList keys = { 0 };
	size_t width = 2;
	TRY(gather(a, &r->store, r->store.folder, &keys));
	TRY(gather(a, &r->store, r->store.old_folder, &keys));
	str_sort(&keys);
	for (size_t i = 0; i < keys.n; i++)
		width = MAX(width, MIN(keys.at[i].n - DATE_DIGITS, 40));
	if (r->o->json)
		json_open_array(&r->page, NULL);
	else if (keys.n)
		buf_fmt(&r->page.out, ROW, (int)width, "ID", "AGE", "TURNS", "FIRST WORDS");
	else if (isatty(STDOUT_FILENO))
		buf_fmt(&r->page.out, "There are no sessions in %.*s", FMT(r->store.folder));
	Arena scratch = { 0 };
	for (size_t i = 0; i < keys.n && !wait_check(a, r->deadline); i++, arena_clear(&scratch)) {
		Entry entry = { 0 };
		read_entry(&scratch, r, keys.at[i], &entry);
		if (r->o->json)
			put_entry(&scratch, &r->page, &entry);
		else
			add_row(&scratch, &r->page.out, (int)width, &entry);
	}
	arena_free(&scratch);
	if (r->o->json)
		json_close_array(&r->page);
	return wait_check(a, r->deadline);
}

/* ---- show and rm ---- */

static const Fault *must_exist(Arena *a, const Request *r, Str id)
{
	TRY(store_check_id(a, id));
	return file_exists(a, store_path(a, &r->store, id))
	               ? NULL
	               : fault(a, FAULT_STORE, "there is no session %.*s in %.*s", FMT(id),
	                       FMT(r->store.folder));
}

static const Fault *show(Arena *a, Request *r)
{
	Session session;
	Buf *page = &r->page.out;
	TRY(must_exist(a, r, r->o->words.at[1]));
	TRY(store_open(a, &r->store, r->o->words.at[1], false, r->deadline, &session));
	if (r->o->json)
		buf_add(page, str_or(session.text, S("[]")));
	for (size_t i = 0; i < session.messages.n && !r->o->json; i++) {
		Str text = utf8_clean(a, message_text(a, session.messages.at[i]));
		buf_join(page, "\n",
		         str_c(session.messages.at[i].role == ROLE_ASSISTANT ? "assistant:\n"
		                                                             : "user:\n"));
		for (Str line; str_next(&text, '\n', &line); buf_byte(page, '\n')) {
			/* Indented, so that no text poses as a speaker. */
			buf_add_c(page, line.n ? "  " : "");
			buf_add(page, line);
		}
	}
	return NULL;
}

/* One mistyped id, and none is removed. */
static const Fault *remove_all(Arena *a, Request *r)
{
	const StrList *words = &r->o->words;
	for (size_t i = 1; i < words->n; i++)
		TRY(must_exist(a, r, words->at[i]));
	r->store.read_only = false;
	for (size_t i = 1; i < words->n; i++)
		if (!must_exist(a, r, words->at[i])) /* It may have been named twice. */
			TRY(store_remove(a, &r->store, words->at[i], r->deadline));
	return NULL;
}

/* ---- prune ---- */

static bool read_age(Str text, int64_t *seconds)
{
	static const int units[] = { 1, 60, 3600, 86400, 604800 };
	size_t unit = text.n ? str_find(S("smhdw"), str_skip(text, text.n - 1)) : COUNT(units);
	if (unit == COUNT(units) || text.n > 10 || !char_is_digit(*text.p) ||
	    !str_to_int(str_head(text, text.n - 1), seconds))
		return false;
	*seconds *= units[unit];
	return true;
}

static const Fault *prune(Arena *a, Request *r)
{
	Pruned gone;
	int64_t age;

	if (!read_age(r->o->older_than, &age))
		return fault(a, FAULT_USAGE,
		             "prune needs --older-than with a whole number of s, m, h, d or w, as "
		             "in 30d");
	TRY(session_folder_prune(a, r->store.folder, date_now() - age, r->deadline, &gone));
	buf_fmt(&r->page.out,
	        r->o->json ? "{\"sessions\":%zu,\"checkpoints\":%zu,\"side_files\":%zu,"
	                     "\"unreadable\":%zu}"
	                   : "Removed sessions: %zu, checkpoints: %zu, side files: %zu.",
	        gone.sessions, gone.checkpoints, gone.leftovers, gone.unreadable);
	if (gone.unreadable && !r->o->json)
		buf_fmt(&r->page.out, " Kept, as no messages could be read in them: %zu.",
		        gone.unreadable);
	return NULL;
}

static const struct Action {
	char name[6];
	unsigned char least_words;
	unsigned most_words; /* After its name. */
	const Fault *(*run)(Arena *a, Request *r);
} actions[] = {
	{ "list", 0, 0, list },
	{ "show", 1, 1, show },
	{ "rm", 1, UINT32_MAX, remove_all },
	{ "prune", 0, 0, prune },
};

const Fault *sessions_main(Arena *a, Invocation *inv)
{
	Options *o = inv->options;
	Request r = { o, .deadline = inv->run.deadline, .page = json_writer(a) };
	/* The work has a limit of its own, which a pager that reads the result has not. */
	if (!o->timeout_ms)
		r.deadline = deadline_in(SECONDS(TURN_TIMEOUT_S), r.deadline);
	Str name = o->words.n ? o->words.at[0] : S("list");
	size_t words = MAX(o->words.n, 1) - 1;
	if (options_origin(o, &o->older_than) == FROM_FLAG && !str_is(name, "prune"))
		return fault(a, FAULT_USAGE, "--older-than goes with prune");
	for (const struct Action *action = actions; action < actions + COUNT(actions); action++) {
		if (!str_is(name, action->name) || words < action->least_words ||
		    words > action->most_words)
			continue;
		TRY(store_find(a, o->sessions, false, &r.store));
		r.store.read_only = true;
		TRY(action->run(a, &r));
		inv->outcome.result = str_trim(buf_str(&r.page.out));
		return NULL;
	}
	return fault(a, FAULT_USAGE,
	             "usage: crew sessions [list | show ID | rm ID... | prune --older-than AGE]");
}
