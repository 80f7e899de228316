/*
 * The lock file is also the draft of the next transcript: a turn locks ID.lock, fills it, and
 * renames it to ID.json. So a turn makes one file, not two, and a killed turn leaves nothing that
 * the next will not reuse. Whoever was waiting finds that the name has gone, and starts again.
 */
#include "store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/env.h"
#include "base/file.h"
#include "base/signals.h"
#include "base/utf8.h"
#include "base/wait.h"
#include "json.h"

#define MAX_ID 128
#define MAX_SUMMARY MIB
#define WRITE_SIZE (32 * KIB)

static Session *open_session;

const Fault *store_find(Arena *a, Str given, bool read_only, Store *store)
{
	*store = (Store){ given, .read_only = read_only };
	if (given.n)
		return NULL;
	Str home = env_get("HOME"), state = env_get("XDG_STATE_HOME");
	if (home.n) {
		store->folder = path_join(a, home, S(".local/state/crew/sessions"));
		store->old_folder = path_join(a, home, S("agenttests/crewai/sessions"));
	}
	if (str_starts(state, "/"))
		store->folder = path_join(a, state, S("crew/sessions"));
	if (store->folder.n || read_only)
		return NULL;
	return fault(a, FAULT_CONFIG,
	             "there is no HOME to keep sessions in: give --sessions DIR or --no-save");
}

const Fault *store_check_id(Arena *a, Str id)
{
	if (id.n && id.n <= MAX_ID && str_made_of(str_head(id, 1), "_") &&
	    str_made_of(id, "._@:+=-"))
		return NULL;
	return fault(a, FAULT_USAGE,
	             "'%.*s' is not a session id: use 1 to 128 of A-Z a-z 0-9 . _ @ : + = -, "
	             "starting with a letter, a digit or _",
	             FMT(utf8_head(id, MAX_ID + 2)));
}

static Str file_in(Arena *a, Str folder, Str id, const char *suffix)
{
	return path_join(a, folder, str_fmt(a, "%.*s%s", FMT(id), suffix));
}

static Str folder_of(Arena *a, const Store *store, Str id)
{
	bool only_old = store->old_folder.n &&
	                !file_exists(a, file_in(a, store->folder, id, ".json")) &&
	                file_exists(a, file_in(a, store->old_folder, id, ".json"));
	return only_old ? store->old_folder : store->folder;
}

Str store_path(Arena *a, const Store *store, Str id)
{
	return file_in(a, folder_of(a, store, id), id, ".json");
}

/* ---- The lock ---- */

static const Fault *unwritable(Arena *a, const Session *s)
{
	return fault_errno(a, FAULT_STORE, "cannot write in the session folder %.*s",
	                   FMT(s->folder));
}

static const Fault *open_folder(Arena *a, Session *s)
{
	const char *path = path_z(a, s->folder);
	s->folder_fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (s->folder_fd < 0 && errno == ENOENT) {
		TRY(fault_as(a, FAULT_STORE, file_make_folders(a, s->folder, 0700)));
		s->folder_fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	}
	return s->folder_fd < 0 ? unwritable(a, s) : NULL;
}

/* Sets s->lock_fd, unless another turn has the lock or has only just let it go. */
static const Fault *try_lock(Arena *a, Session *s)
{
	struct stat held, named;
	int fd =
		openat(s->folder_fd, s->lock_name, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (fd < 0)
		return unwritable(a, s);
	bool ours = !flock(fd, LOCK_EX | LOCK_NB) && !fstat(fd, &held) &&
	            !fstatat(s->folder_fd, s->lock_name, &named, AT_SYMLINK_NOFOLLOW);
	bool broken = !ours && errno != EWOULDBLOCK && errno != ENOENT;
	if (ours && held.st_ino == named.st_ino) {
		s->lock_fd = fd;
		return held.st_size && ftruncate(fd, 0) ? unwritable(a, s) : NULL;
	}
	const Fault *f =
		broken ? fault_errno(a, FAULT_STORE, "cannot lock a file in %.*s", FMT(s->folder))
		       : NULL;
	close(fd);
	return f;
}

static const Fault *lock(Arena *a, Session *s, Deadline deadline)
{
	s->lock_name = str_z(a, str_fmt(a, "%.*s.lock", FMT(s->id)));
	for (int64_t pause = 1;; pause = MIN(pause + 1, 25)) {
		TRY(try_lock(a, s));
		if (s->lock_fd >= 0)
			return NULL;
		TRY(fault_in(a, wait_sleep(a, pause, deadline),
		             "waiting for another turn of this session"));
	}
}

/* Nobody can contend for a new id. Its draft takes a shared name, so that kills leave no pile. */
static const Fault *lock_fresh(Arena *a, Session *s, Deadline deadline)
{
	for (unsigned slot = 0; s->lock_fd < 0; slot++) {
		TRY(wait_check(a, deadline));
		s->lock_name = str_z(a, str_fmt(a, ".new-%u.lock", slot));
		TRY(try_lock(a, s));
	}
	return NULL;
}

void store_close(Session *s)
{
	if (s->lock_fd >= 0) {
		unlinkat(s->folder_fd, s->lock_name, 0);
		close(s->lock_fd);
	}
	if (s->folder_fd >= 0)
		close(s->folder_fd);
	s->lock_fd = s->folder_fd = -1;
	open_session = NULL;
}

void store_abandon(void)
{
	if (open_session)
		store_close(open_session);
}

/* ---- Loading ---- */

typedef struct {
	Arena *a;
	LIST(Message) messages;
} Loader;

static void load_entry(void *context, const Json *entry)
{
	Loader *loader = context;
	const Json *content = json_get(entry, "content");
	Str role = json_text(entry, "role");
	Buf parts = buf_new(loader->a);
	JSON_EACH (part, content)
		if (json_text(part, "text").n)
			buf_join(&parts, "\n", json_text(part, "text"));
	bool assistant = str_eq(role, S("assistant"));
	if ((assistant || str_eq(role, S("user"))) && (json_is(content, JSON_STRING) || parts.n))
		PUSH(loader->a, &loader->messages,
		     (Message){ str_or(buf_str(&parts), content->text), assistant });
}

/* Nearly every transcript is as we wrote it, and needs neither a tree nor laying out again. */
static bool load_regular(Loader *loader, Str text)
{
	if (!str_eat(&text, "["))
		return false;
	do {
		Message message = { 0 };
		if (!str_eat(&text, "\n  {\n    \"role\": \""))
			return false;
		message.assistant = str_eat(&text, "assistant");
		if ((!message.assistant && !str_eat(&text, "user")) ||
		    !str_eat(&text, "\",\n    \"content\": ") ||
		    !json_take_ascii(loader->a, &text, &message.text) || !str_eat(&text, "\n  }"))
			return false;
		PUSH(loader->a, &loader->messages, message);
	} while (str_eat(&text, ","));
	return str_is(text, "\n]");
}

static const Fault *load(Arena *a, Session *s, Deadline deadline)
{
	Source file = { file_in(a, s->folder, s->id, ".json") };
	int fd = open(path_z(a, file.path), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return errno == ENOENT
		               ? NULL
		               : fault_errno(a, FAULT_STORE, "cannot read %.*s", FMT(file.path));
	const Fault *f = file_read_fd(a, fd, file.path, STORE_MAX_TRANSCRIPT, deadline, &file.text);
	close(fd);
	TRY(f);
	file.text = utf8_from_unicode(a, file.text);
	s->text = str_trim(file.text);
	Loader loader = { a };
	s->regular = load_regular(&loader, s->text);
	if (!s->regular && s->text.n) {
		loader.messages.n = 0;
		TRY(json_each_item(a, file, load_entry, &loader));
	}
	s->messages = (Messages){ loader.messages.at, loader.messages.n };
	return NULL;
}

static void add_remembered(Arena *a, Session *s)
{
	Loader loader = { a };
	for (size_t i = 0; i < s->messages.n; i++)
		PUSH(a, &loader.messages, s->messages.at[i]);
	for (size_t i = 0; i < s->memory->messages.n; i++)
		PUSH(a, &loader.messages, s->memory->messages.at[i]);
	s->messages = (Messages){ loader.messages.at, loader.messages.n };
}

static const Fault *take_turn(Arena *a, const Store *store, Str id, bool fresh, Deadline deadline,
                              Session *s)
{
	*s = (Session){ id, .read_only = store->read_only, .folder_fd = -1, .lock_fd = -1 };
	TRY(store_check_id(a, id));
	s->folder = fresh ? store->folder : folder_of(a, store, id);
	s->file_name = str_z(a, str_fmt(a, "%.*s.json", FMT(id)));
	s->memory = s->read_only ? store->memory : NULL;
	if (s->read_only)
		return NULL;
	open_session = s;
	TRY(open_folder(a, s));
	return fresh ? lock_fresh(a, s, deadline) : lock(a, s, deadline);
}

/* The list so far, without its closing bracket. */
static Str list_start(const Session *s)
{
	return s->text.n ? str_trim(str_head(s->text, s->text.n - 1)) : S("[");
}

/* The disk can work while the model does, and if it is full that is known before paying. */
static const Fault *begin_next_transcript(Arena *a, const Session *s)
{
	if (!file_write_all(s->lock_fd, list_start(s)))
		return unwritable(a, s);
	if (s->text.n > WRITE_SIZE) /* Whole pages only: the last is yet to be added to. */
		sync_file_range(s->lock_fd, 0, (off_t)(s->text.n - WRITE_SIZE / 4),
		                SYNC_FILE_RANGE_WRITE);
	return NULL;
}

const Fault *store_open(Arena *a, const Store *store, Str id, bool fresh, Deadline deadline,
                        Session *session)
{
	TRY(take_turn(a, store, id, fresh, deadline, session));
	if (!fresh && session->folder.n)
		TRY(fault_as(a, FAULT_STORE, load(a, session, deadline)));
	if (session->memory)
		add_remembered(a, session);
	return session->regular && !session->read_only ? begin_next_transcript(a, session) : NULL;
}

/* ---- Saving ---- */

/* The end of the list: the exchange and the closing bracket. */
static Str list_ending(Arena *a, bool follows_entries, Str message, Str reply)
{
	JsonWriter w = { .out.a = a, .needs_comma = follows_entries };
	json_add(&w, "{'role':'user','content':%s},{'role':'assistant','content':%s}]", message,
	         reply);
	return json_written(&w);
}

/* A piece at a time, so that memory does not hold the transcript twice. */
static const Fault *write_next_transcript(Arena *a, const Session *s, Str start, Str ending)
{
	JsonLayout layout = { .out.a = a, .depth = s->regular };
	size_t total = s->regular ? start.n : 0; /* What begin_next_transcript wrote. */
	for (start = str_skip(start, total); ending.n; layout.out.n = 0) {
		json_lay_out(&layout, &start, WRITE_SIZE);
		json_lay_out(&layout, &ending, WRITE_SIZE);
		total += layout.out.n;
		if (total > STORE_MAX_TRANSCRIPT)
			return fault_limit(a, S("with this turn, the transcript"),
			                   STORE_MAX_TRANSCRIPT);
		if (!file_write_all(s->lock_fd, buf_str(&layout.out)))
			return unwritable(a, s);
	}
	return fsync(s->lock_fd) ? unwritable(a, s) : NULL;
}

static void remember(StoreMemory *m, Str text, bool assistant)
{
	PUSH(&m->arena, &m->messages, (Message){ str_copy(&m->arena, text), assistant });
}

const Fault *store_append(Arena *a, Session *s, Str message, Str reply)
{
	if (s->memory) {
		remember(s->memory, message, false);
		remember(s->memory, reply, true);
	}
	if (s->read_only)
		return NULL;
	Str start = list_start(s);
	TRY(write_next_transcript(a, s, start, list_ending(a, start.n > 1, message, reply)));
	if (renameat(s->folder_fd, s->lock_name, s->folder_fd, s->file_name))
		return unwritable(a, s);
	close(s->lock_fd);
	s->lock_fd = -1;
	return fsync(s->folder_fd) && errno != EINVAL ? unwritable(a, s) : NULL;
}

/* ---- Side files ---- */

Str store_read_summary(Arena *a, const Session *s)
{
	Str bytes;
	if (s->memory && s->memory->summary.n)
		return str_copy(a, buf_str(&s->memory->summary));
	return !s->folder.n || file_read(a, file_in(a, s->folder, s->id, ".summary"), MAX_SUMMARY,
	                                 signals_deadline(), &bytes)
	               ? S("")
	               : bytes;
}

/* In place: only the lock's holder reads it, and one that a kill has torn is no longer JSON. */
const Fault *store_write_summary(Arena *a, const Session *s, Str bytes)
{
	if (s->memory) {
		s->memory->summary.a = &s->memory->arena;
		s->memory->summary.n = 0;
		buf_add(&s->memory->summary, bytes);
	}
	if (s->read_only)
		return NULL;
	int fd = open(path_z(a, file_in(a, s->folder, s->id, ".summary")),
	              O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
	const Fault *f = fd < 0 || !file_write_all(fd, bytes) ? unwritable(a, s) : NULL;
	if (fd >= 0)
		close(fd);
	return f;
}

const Fault *store_remove(Arena *a, const Store *store, Str id, Deadline deadline)
{
	Session s;
	const Fault *f = take_turn(a, store, id, false, deadline, &s);
	if (!f && s.read_only)
		f = fault(a, FAULT_USAGE, "--no-save forbids removing a session");
	if (!f) {
		unlink(path_z(a, file_in(a, s.folder, id, ".summary")));
		if (unlinkat(s.folder_fd, s.file_name, 0) ||
		    (fsync(s.folder_fd) && errno != EINVAL))
			f = fault_errno(a, FAULT_STORE, "cannot remove the session %.*s", FMT(id));
	}
	store_close(&s);
	return f;
}
