#include "cli/verb/latest.h"

#include "base/file.h"
#include "cli/setup.h"

#define NOTE S(".latest") /* No session's id starts with a dot. */

static Str read_note(Arena *a, const Store *store, Deadline deadline)
{
	Str id;
	return !store->folder.n ||
	                       file_read(a, path_join(a, store->folder, NOTE), KIB, deadline, &id)
	               ? S("")
	               : str_trim(id);
}

const Fault *latest_choose(Arena *a, const Options *o, Deadline deadline, Str *id)
{
	Store store;
	bool named = options_origin(o, &o->session) == FROM_FLAG;
	bool continued = options_origin(o, &o->resume_latest) == FROM_FLAG;
	*id = o->session;
	if (named && continued && o->resume_latest)
		return fault(a, FAULT_USAGE, "give -s ID or -c, not both");
	if (!o->resume_latest || (o->session.n && !continued))
		return id->n ? store_check_id(a, *id) : NULL;
	TRY(setup_store(a, o, &store));
	*id = read_note(a, &store, deadline);
	if (store_check_id(a, *id) || !file_exists(a, store_path(a, &store, *id)))
		return fault(a, FAULT_USAGE,
		             "there is no latest session to continue; leave out -c to start one");
	return NULL;
}

void latest_note(Arena *a, const Run *run, const Store *store)
{
	Str id = run->id;
	if (store->read_only || str_eq(read_note(a, store, run->deadline), id))
		return;
	const Fault *f = file_make_folders(a, store->folder, 0700);
	if (!f)
		f = file_replace(a, path_join(a, store->folder, NOTE), id, 0600);
	if (f)
		run_warn(run, "-c will not find this session: %.*s", FMT(f->text));
}
