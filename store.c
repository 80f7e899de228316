/*
 * The lock file is also where the next transcript is staged: a turn locks ID.lock, fills it, and
 * renames it to ID.json. So a turn makes one file, not two, and a killed turn leaves nothing that
 * the next will not reuse. Whoever was waiting finds that the name has gone, and starts again.
 */
#include "store.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/env.h"
#include "base/file.h"
#include "base/utf8.h"
#include "base/wait.h"
#include "json.h"

#define MAX_SUMMARY MIB
#define WRITE_SIZE (32 * KIB)
#define WORTH_MAPPING (64 * KIB)

#define ENTRY_START(role) S("\n  {\n    \"role\": \"" role "\",\n    \"content\": ")
#define LIST_END "\n]"
#define LONGEST_LOCK_PAUSE_MS 25

static Session *open_sessions; /* Of all runs. */

const Fault *store_find(Arena *a, Str given, bool read_only, Store *store)
{
	*store = (Store){ .folder = given, .read_only = read_only };
	if (given.n)
		return NULL;
	Str home = env_get("HOME");
	Str state = env_get("XDG_STATE_HOME");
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

const Fault *store_name_ways_out(Arena *a, const Fault *f)
{
	if (!fault_is(f, FAULT_STORE))
		return f;
	return fault(
		a, FAULT_STORE,
		"%.*s (give another folder with --sessions DIR, or keep nothing with --no-save)",
		FMT(f->text));
}

bool store_is_id(Str id)
{
	return id.n && id.n <= STORE_MAX_ID && str_made_of(str_head(id, 1), "_") &&
	       str_made_of(id, "._@:+=-");
}

const Fault *store_check_id(Arena *a, Str id)
{
	if (store_is_id(id))
		return NULL;
	return fault(a, FAULT_USAGE,
	             "'%.*s' is not a session id: use 1 to 128 of A-Z a-z 0-9 . _ @ : + = -, "
	             "starting with a letter, a digit or _",
	             FMT(utf8_head(id, STORE_MAX_ID + 2)));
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

Str store_options_path(Arena *a, const Store *store, Str id)
{
	return file_in(a, folder_of(a, store, id), id, STORE_OPTIONS_SUFFIX);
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
	s->lock.folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (s->lock.folder < 0 && errno == ENOENT) {
		TRY(fault_as(a, FAULT_STORE, file_make_folders(a, s->folder, 0700)));
		s->lock.folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	}
	if (s->lock.folder < 0)
		return unwritable(a, s);
	return NULL;
}

/* Sets s->lock.fd, unless another turn has the lock or has only just let it go. */
static const Fault *try_lock(Arena *a, Session *s)
{
	int fd = openat(s->lock.folder, s->lock.name,
	                O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
	if (fd < 0)
		return unwritable(a, s);
	LockResult result = staged_file_lock(fd, s->lock.folder, s->lock.name);
	if (result != LOCK_TAKEN) {
		const Fault *f = NULL;
		if (result == LOCK_FAILED)
			f = fault_errno(a, FAULT_STORE, "cannot lock a file in %.*s",
			                FMT(s->folder));
		close(fd);
		return f;
	}
	s->lock.fd = fd;
	struct stat info;
	if (fstat(fd, &info))
		return unwritable(a, s);
	if (!S_ISREG(info.st_mode)) {
		file_close(&s->lock.fd); /* It is not ours to remove. */
		return fault(a, FAULT_STORE, "%s in %.*s is not a regular file", s->lock.name,
		             FMT(s->folder));
	}
	if (info.st_size && ftruncate(fd, 0)) /* A killed turn may have left something in it. */
		return unwritable(a, s);
	return NULL;
}

static const Fault *lock(Arena *a, Session *s, Deadline deadline)
{
	s->lock.name = str_fmt(a, "%.*s.lock", FMT(s->id)).p;
	for (int64_t pause = 1;; pause = MIN(pause + 1, LONGEST_LOCK_PAUSE_MS)) {
		TRY(try_lock(a, s));
		if (s->lock.fd >= 0)
			return NULL;
		TRY(fault_in(a, wait_sleep(a, pause, deadline),
		             "waiting for another turn of this session"));
	}
}

/* Nobody can contend for a new id. Its lock takes a shared name, so that kills leave no pile. */
static const Fault *lock_fresh(Arena *a, Session *s, Deadline deadline)
{
	for (unsigned slot = 0; s->lock.fd < 0; slot++) {
		TRY(wait_check(a, deadline));
		s->lock.name = str_fmt(a, ".new-%u.lock", slot).p;
		TRY(try_lock(a, s));
	}
	return NULL;
}

static void unmap(Session *s)
{
	if (!s->is_mapped)
		return;
	munmap((void *)s->text.p, s->text.n);
	s->text = S("");
	s->is_mapped = false;
}

void store_close(Session *s)
{
	unmap(s);
	file_close(&s->calls);
	staged_file_close(&s->lock);
	for (Session **link = &open_sessions; *link; link = &(*link)->next_open) {
		if (*link == s) {
			*link = s->next_open;
			return;
		}
	}
}

void store_abandon(void)
{
	while (open_sessions)
		store_close(open_sessions);
}

/* Takes the lock, unless the store is read-only. */
static const Fault *acquire(Arena *a, const Store *store, Str id, bool fresh, Deadline deadline,
                            Session *s)
{
	*s = (Session){
		.id = id,
		.read_only = store->read_only,
		.deadline = deadline,
		.lock = STAGED_FILE_NONE,
		.calls = -1,
	};
	TRY(store_check_id(a, id));
	s->folder = fresh ? store->folder : folder_of(a, store, id);
	s->file_name = str_fmt(a, "%.*s.json", FMT(id)).p;
	if (s->read_only) {
		s->memory = store->memory;
		return NULL;
	}
	s->next_open = open_sessions;
	open_sessions = s;
	TRY(open_folder(a, s));
	return fresh ? lock_fresh(a, s, deadline) : lock(a, s, deadline);
}

/* ---- Loading ---- */

typedef struct {
	Arena *a;
	LIST(Message) messages;
} Loader;

/* Its content is a string, or a list of parts. Entries of other roles stay in the file, unread. */
static void load_entry(void *context, const Json *entry)
{
	Loader *loader = context;
	const Json *content = json_get(entry, "content");
	Str role = json_text(entry, "role");
	if (!str_among(role, "user assistant"))
		return;
	LIST(Content) parts = { 0 };
	if (json_is(content, JSON_STRING))
		PUSH(loader->a, &parts, (Content){ CONTENT_TEXT, json_scalar(content) });
	JSON_EACH (part, content)
		if (json_text(part, "text").n)
			PUSH(loader->a, &parts, (Content){ CONTENT_TEXT, json_text(part, "text") });
	Message message = {
		.role = str_is(role, "user") ? ROLE_USER : ROLE_ASSISTANT,
		.parts = parts.at,
		.part_count = parts.n,
	};
	if (parts.n)
		PUSH(loader->a, &loader->messages, message);
}

/*
 * str_eat for a literal of eight bytes or more, by words. Every entry starts with one of these, and
 * byte by byte a turn with 2,000 messages takes 15% more instructions.
 */
static bool eat_layout(Str *text, Str layout)
{
	if (text->n < layout.n)
		return false;
	for (size_t n = 0; n < layout.n; n += sizeof(uint64_t)) {
		uint64_t found, expected;
		size_t start = MIN(n, layout.n - sizeof found);
		memcpy(&found, text->p + start, sizeof found);
		memcpy(&expected, layout.p + start, sizeof expected);
		if (found != expected)
			return false;
	}
	*text = str_skip(*text, layout.n);
	return true;
}

static bool take_our_entry(Loader *loader, Str *text)
{
	Role role = ROLE_USER;
	Str content;
	if (eat_layout(text, ENTRY_START("assistant")))
		role = ROLE_ASSISTANT;
	else if (!eat_layout(text, ENTRY_START("user")))
		return false;
	if (!json_take_ascii(loader->a, text, &content))
		return false;
	PUSH(loader->a, &loader->messages, message_of_text(loader->a, role, content));
	return str_eat(text, "\n  }");
}

/* Nearly every transcript is as we wrote it, and needs neither a tree nor laying out again. */
static bool load_as_we_write(Loader *loader, Str text)
{
	if (!str_eat(&text, "["))
		return false;
	do {
		if (!take_our_entry(loader, &text))
			return false;
	} while (str_eat(&text, ","));
	return str_is(text, LIST_END);
}

/*
 * Fresh memory for a long transcript costs more than parsing it. So it is staged first, and read
 * where it lies. The transcript itself is never mapped, since an editor could cut that short.
 */
static bool stage_and_map(Session *s, int fd, size_t size)
{
	if (sendfile(s->lock.fd, fd, &(off_t){ 0 }, size) != (ssize_t)size)
		return false;
	/* Opened anew, or the mapping would hold the lock, in our children too. */
	int again = openat(s->lock.folder, s->lock.name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	void *staged = mmap(NULL, size, PROT_READ, MAP_SHARED | MAP_POPULATE, again, 0);
	file_close(&again);
	if (staged == MAP_FAILED)
		return false;
	s->text = (Str){ staged, size };
	s->is_mapped = true;
	return lseek(s->lock.fd, -(off_t)strlen(LIST_END), SEEK_END) > 0;
}

/* Sets s->is_mapped, or else leaves all as it was. */
static const Fault *load_if_long(Arena *a, Session *s, int fd, Loader *loader)
{
	struct stat info;
	if (fstat(fd, &info) || info.st_size < (off_t)WORTH_MAPPING ||
	    info.st_size > (off_t)STORE_MAX_TRANSCRIPT)
		return NULL;
	s->as_we_write =
		stage_and_map(s, fd, (size_t)info.st_size) && load_as_we_write(loader, s->text);
	if (s->as_we_write)
		return NULL;
	loader->messages.n = 0;
	unmap(s);
	return store_restage(a, s);
}

static const Fault *load(Arena *a, Session *s, bool may_map, Loader *loader)
{
	Source file = { .path = file_in(a, s->folder, s->id, ".json") };
	int fd = open(path_z(a, file.path), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0 && errno == ENOENT)
		return NULL;
	if (fd < 0)
		return fault_errno(a, FAULT_STORE, "cannot read %.*s", FMT(file.path));
	const Fault *f = may_map ? load_if_long(a, s, fd, loader) : NULL;
	if (!f && !s->is_mapped)
		f = file_read_fd(a, fd, file.path, STORE_MAX_TRANSCRIPT, s->deadline, &file.text);
	close(fd);
	if (f || s->is_mapped)
		return f;

	file.text = utf8_from_unicode(a, file.text);
	s->text = str_trim(file.text);
	s->as_we_write = load_as_we_write(loader, s->text);
	if (s->as_we_write || !s->text.n)
		return NULL;
	loader->messages.n = 0;
	return json_each_item(a, file, load_entry, loader);
}

/* The list so far, without its closing bracket. */
static Str list_start(const Session *s)
{
	return s->text.n ? str_trim(str_head(s->text, s->text.n - 1)) : S("[");
}

static void start_disk_writes(void)
{
	for (const Session *s = open_sessions; s; s = s->next_open)
		if (s->lock.fd >= 0)
			sync_file_range(s->lock.fd, 0, 0, SYNC_FILE_RANGE_WRITE);
}

/* The disk can work while the model does, and if it is full that is known before paying. */
static const Fault *stage_old_messages(Arena *a, const Session *s)
{
	if (!s->is_mapped && !file_write_all(s->lock.fd, list_start(s)))
		return unwritable(a, s);
	wait_chore = start_disk_writes;
	return NULL;
}

const Fault *store_open(Arena *a, const Store *store, Str id, bool fresh, Deadline deadline,
                        Session *s)
{
	Loader loader = { .a = a };
	bool may_map = store->only_appends && !store->read_only;
	TRY(store_name_ways_out(a, acquire(a, store, id, fresh, deadline, s)));
	if (!fresh && s->folder.n)
		TRY(fault_as(a, FAULT_STORE, load(a, s, may_map, &loader)));
	for (size_t i = 0; s->memory && i < s->memory->messages.n; i++)
		PUSH(a, &loader.messages, s->memory->messages.at[i]);
	s->messages = (Messages){ loader.messages.at, loader.messages.n };
	if (s->as_we_write && !s->read_only)
		TRY(stage_old_messages(a, s));
	return NULL;
}

/* ---- Saving ---- */

/* Content is always one string, so that the Python runner can go on with the session. */
static void put_entry(JsonWriter *w, Message message)
{
	json_open_object(w, NULL);
	json_put_c(w, "role", role_name(message.role));
	json_put_str(w, "content", message_text(w->out.a, message));
	json_close_object(w);
}

/* The end of the list: the exchange and the closing bracket. */
static Str list_ending(Arena *a, bool follows_entries, Message message, Message reply)
{
	JsonWriter w = json_writer(a);
	w.needs_comma = follows_entries;
	put_entry(&w, message);
	put_entry(&w, reply);
	json_close_array(&w);
	return json_written(&w);
}

/* A piece at a time, so that memory does not hold the transcript twice. */
static const Fault *stage_the_rest(Arena *a, const Session *s, Str start, Str ending)
{
	JsonLayout layout = { .out = buf_new(a) };
	size_t total = 0;
	if (s->as_we_write) { /* The start is staged already. */
		total = start.n;
		start = S("");
		layout.depth = 1;
	}
	while (ending.n) {
		layout.out.n = 0;
		json_lay_out(&layout, &start, WRITE_SIZE);
		json_lay_out(&layout, &ending, WRITE_SIZE);
		total += layout.out.n;
		if (total > STORE_MAX_TRANSCRIPT)
			return fault_limit(a, S("with this turn, the transcript"),
			                   STORE_MAX_TRANSCRIPT);
		if (!file_write_all(s->lock.fd, buf_str(&layout.out)))
			return unwritable(a, s);
	}
	return NULL;
}

static void remember(Arena *a, StoreMemory *m, Message message)
{
	Str text = str_copy(&m->arena, message_text(a, message));
	PUSH(&m->arena, &m->messages, message_of_text(&m->arena, message.role, text));
}

const Fault *store_append(Arena *a, Session *s, Message message, Message reply)
{
	if (s->memory) {
		remember(a, s->memory, message);
		remember(a, s->memory, reply);
	}
	if (s->read_only)
		return NULL;
	Str start = list_start(s);
	TRY(stage_the_rest(a, s, start, list_ending(a, start.n > 1, message, reply)));
	if (!staged_file_commit(&s->lock, s->file_name))
		return unwritable(a, s);
	return NULL;
}

const Fault *store_restage(Arena *a, Session *s)
{
	s->as_we_write = false;
	if (ftruncate(s->lock.fd, 0) || lseek(s->lock.fd, 0, SEEK_SET))
		return unwritable(a, s);
	return NULL;
}

const Fault *store_save(Arena *a, Session *s)
{
	if (s->read_only)
		return NULL;
	JsonLayout layout = { .out = buf_new(a) };
	Str text = s->text;
	json_lay_out(&layout, &text, SIZE_MAX);
	if (layout.out.n > STORE_MAX_TRANSCRIPT)
		return fault_limit(a, S("the transcript"), STORE_MAX_TRANSCRIPT);
	if (!file_write_all(s->lock.fd, buf_str(&layout.out)) ||
	    !staged_file_commit(&s->lock, s->file_name))
		return unwritable(a, s);
	return NULL;
}

/* ---- Side files ---- */

Str store_read_summary(Arena *a, const Session *s)
{
	if (s->memory && s->memory->summary.n)
		return str_copy(a, buf_str(&s->memory->summary));
	Str path = file_in(a, s->folder, s->id, ".summary");
	Str bytes;
	if (!s->folder.n || file_read(a, path, MAX_SUMMARY, s->deadline, &bytes))
		return S("");
	return bytes;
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
	const Fault *f = NULL;
	if (fd < 0 || !file_write_all(fd, bytes))
		f = unwritable(a, s);
	file_close(&fd);
	return f;
}

Str store_files_folder(Arena *a, const Session *s)
{
	return file_in(a, s->folder, s->id, STORE_FILES_SUFFIX);
}

const Fault *store_remove_attachments(Arena *a, Str folder)
{
	StrList names = { 0 };
	if (!unlink(path_z(a, folder)) || !file_exists(a, folder)) /* A link is not followed. */
		return NULL;
	TRY(fault_as(a, FAULT_STORE, file_list(a, folder, &names)));
	for (size_t i = 0; i < names.n; i++)
		unlink(path_z(a, path_join(a, folder, names.at[i])));
	if (rmdir(path_z(a, folder)))
		return fault_errno(a, FAULT_STORE, "cannot remove %.*s", FMT(folder));
	return NULL;
}

bool store_has(Arena *a, const Store *store, Str id)
{
	return file_exists(a, store_path(a, store, id)) ||
	       file_exists(a, file_in(a, store->folder, id, STORE_CALLS_SUFFIX));
}

/* A line that a kill or a full disk has torn is ended first, so that it spoils no other. */
static bool append_line(int fd, Str line)
{
	char last = '\n';
	off_t size = lseek(fd, 0, SEEK_END);
	if (size < 0 || (size && pread(fd, &last, 1, size - 1) < 0))
		return false;
	return (last == '\n' || file_write_all(fd, S("\n"))) && file_write_all(fd, line);
}

const Fault *store_add_calls(Arena *a, Session *s, Str line)
{
	if (s->memory) {
		s->memory->calls.a = &s->memory->arena;
		buf_add(&s->memory->calls, line);
	}
	if (s->read_only)
		return NULL;
	const char *path = path_z(a, file_in(a, s->folder, s->id, STORE_CALLS_SUFFIX));
	if (s->calls < 0) {
		int flags = O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
		s->calls = open(path, flags, 0600);
		if (s->calls >= 0) /* So that pruning sees it in use. */
			staged_file_lock(s->calls, AT_FDCWD, path);
	}
	if (s->calls < 0 || !append_line(s->calls, line))
		return fault_errno(a, FAULT_STORE, "cannot record a call in %s", path);
	return NULL;
}

static bool read_end(Arena *a, int fd, size_t most, Str *bytes)
{
	off_t size = lseek(fd, 0, SEEK_END);
	if (size < 0)
		return false;
	size_t wanted = (size_t)MIN(size, (off_t)most);
	char *room = arena_bytes(a, wanted);
	ssize_t got = pread(fd, room, wanted, size - (off_t)wanted);
	*bytes = (Str){ room, (size_t)MAX(got, 0) };
	return got >= 0;
}

const Fault *store_read_calls(Arena *a, const Session *s, size_t most, Str *lines)
{
	*lines = S("");
	if (s->memory && s->memory->calls.n) {
		*lines = str_copy(a, utf8_tail(buf_str(&s->memory->calls), most));
		return NULL;
	}
	if (!s->folder.n)
		return NULL;
	const char *path = path_z(a, file_in(a, s->folder, s->id, STORE_CALLS_SUFFIX));
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	const Fault *f = NULL;
	if (fd < 0 ? errno != ENOENT : !read_end(a, fd, most, lines))
		f = fault_errno(a, FAULT_STORE, "cannot read %s", path);
	file_close(&fd);
	return f;
}

const Fault *store_remove_locked(Arena *a, const Session *s)
{
	if (s->read_only)
		return fault(a, FAULT_USAGE, "--no-save forbids removing a session");
	if (unlink(path_z(a, file_in(a, s->folder, s->id, STORE_CALLS_SUFFIX))) && errno != ENOENT)
		return fault_errno(a, FAULT_STORE, "cannot remove the calls of %.*s", FMT(s->id));
	if (unlink(path_z(a, file_in(a, s->folder, s->id, STORE_FACTS_SUFFIX))) && errno != ENOENT)
		return fault_errno(a, FAULT_STORE, "cannot remove the memory of %.*s", FMT(s->id));
	TRY(store_remove_attachments(a, store_files_folder(a, s)));
	unlink(path_z(a, file_in(a, s->folder, s->id, ".summary")));
	unlink(path_z(a, file_in(a, s->folder, s->id, STORE_OPTIONS_SUFFIX)));
	if ((unlinkat(s->lock.folder, s->file_name, 0) && errno != ENOENT) ||
	    !folder_sync(s->lock.folder))
		return fault_errno(a, FAULT_STORE, "cannot remove the session %.*s", FMT(s->id));
	return NULL;
}

const Fault *store_remove(Arena *a, const Store *store, Str id, Deadline deadline)
{
	Session s;
	const Fault *f = acquire(a, store, id, false, deadline, &s);
	if (!f)
		f = store_remove_locked(a, &s);
	store_close(&s);
	return f;
}
