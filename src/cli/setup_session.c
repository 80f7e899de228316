/*
 * The file is an object with these members, each of which may be missing:
 *   profile, config  What was named. The profile is read anew, so that changes to it count.
 *   options          What flags and variables gave.
 *   limits           Those of the profile, which hold even once another is named.
 *   withheld         Names of options that may hold a key, or named a stream.
 *   variables        A hash of each variable that was set. One that has changed since is meant.
 */
#include "cli/setup_session.h"

#include <unistd.h>

#include "base/env.h"
#include "base/file.h"
#include "base/signals.h"
#include "cli/setup.h"
#include "cli/setup_layer.h"
#include "cli/setup_profile.h"
#include "cli/verb/latest.h"

#define MAX_FILE (16 * MIB)

static bool is_remembered(const Option *option)
{
	return option->scope == SCOPE_SESSION || option->scope == SCOPE_ROUTE ||
	       option->scope == SCOPE_LIMIT;
}

/* A header may be a key under any name, so not even its hash is kept. */
static Str hash_of_variable(Arena *a, const Options *o, const Option *option)
{
	Str value = env_value(option_variable(a, option));
	if (!value.n || option_value(o, option) == &o->headers || setup_holds_key(o, option, value))
		return S("");
	return str_fmt(a, "%016llx", (unsigned long long)str_hash(0, value));
}

/* ---- Remembering ---- */

static bool must_withhold(const Options *o, const Option *option, StrList values)
{
	for (size_t i = 0; i < values.n; i++)
		if (setup_holds_key(o, option, values.at[i]) ||
		    option_is_fleeting(option, values.at[i]))
			return true;
	return option_value(o, option) == &o->headers;
}

static Json *value_to_keep(Arena *a, const Option *option, StrList values)
{
	Json *list = json_new(a, JSON_ARRAY, S(""));
	for (size_t i = 0; i < values.n; i++) {
		Json *value =
			json_new(a, JSON_STRING, option_anchor(a, option, values.at[i], S("")));
		if (!option_is_repeatable(option))
			return value;
		json_append(list, S(""), value);
	}
	return list;
}

static void add_to(Arena *a, Json *record, const char *part, const Option *option, Json *value)
{
	if (!json_get(record, part))
		json_append(record, str_c(part), json_object(a));
	json_append(json_get(record, part), str_c(option->name), value);
}

static void record_option(Arena *a, const Options *o, const Option *option, Json *record)
{
	OptionOrigin origin = option_origin(o, option);
	bool of_profile = origin == FROM_PROFILE || origin == FROM_DEFAULT_PROFILE;
	if (origin == FROM_PRESET || (of_profile && option->scope != SCOPE_LIMIT))
		return;
	StrList values = option_texts(a, o, option);
	if (must_withhold(o, option, values)) {
		add_to(a, record, "withheld", option, json_new(a, JSON_TRUE, S("true")));
		return;
	}
	const char *part = of_profile && !option->adds_up ? "limits" : "options";
	add_to(a, record, part, option, value_to_keep(a, option, values));
	Str hash = hash_of_variable(a, o, option);
	if (hash.n)
		add_to(a, record, "variables", option, json_new(a, JSON_STRING, hash));
}

static Json *make_record(Arena *a, const Options *o)
{
	Json *record = json_object(a);
	if (options_origin(o, &o->profile) != FROM_PRESET)
		json_append(record, S("profile"), json_new(a, JSON_STRING, o->profile));
	if (options_origin(o, &o->config) != FROM_PRESET &&
	    !option_is_fleeting(options_row(o, &o->config), o->config))
		json_append(record, S("config"),
		            json_new(a, JSON_STRING, path_absolute(a, o->config)));
	for (const Option *option = option_table; option->name; option++)
		if (is_remembered(option))
			record_option(a, o, option, record);
	return record;
}

void setup_remember(Arena *a, const Run *run, const Options *o, const Store *store)
{
	if (o->question_file.n) /* A host says everything anew each time. */
		return;
	Str path = store_options_path(a, store, run->id);
	Json *record = make_record(a, o);
	if (!json_first(record)) {
		unlink(path_z(a, path));
		return;
	}
	Str text = json_pretty(a, record);
	Str before;
	if (!file_read(a, path, MAX_FILE, run->deadline, &before) && str_eq(before, text))
		return;
	if (o->agents.policy.sandbox != SANDBOX_OFF && setup_tools_reach(a, o, path, true))
		run_warn(
			run,
			"the sandbox lets tools change %.*s, and so lift the limits of later turns: "
			"start in another folder, or give --sessions DIR",
			FMT(path_folder(path)));
	const Fault *f = file_replace(a, path, text, 0600);
	if (f)
		run_warn(run, "this session will not remember its options: %.*s", FMT(f->text));
}

void setup_warn_if_unremembered(Arena *a, const Run *run, const Options *o, Str id)
{
	Store store;
	if (!o->save || o->question_file.n || setup_store(a, o, &store) || !store_is_id(id) ||
	    !store_has(a, &store, id))
		return;
	Str text = S("");
	(void)!file_read(a, store_options_path(a, &store, id), MAX_FILE, run->deadline, &text);
	const Json *kept = json_get(json_try(a, text), "options");
	JSON_EACH (given, json_get(make_record(a, o), "options")) {
		const Option *option = option_find(json_name(given));
		if (option->scope == SCOPE_LIMIT && option_origin(o, option) == FROM_FLAG &&
		    !str_eq(json_dump(a, given), json_dump(a, json_get(kept, option->name))))
			run_warn(run, "no turn was saved, so the session does not remember %.*s",
			         FMT(option_describe(a, o, option)));
	}
}

/* ---- Recalling ---- */

typedef struct {
	Source file;
	Json *root; /* NULL if nothing is remembered. */
} Record;

/* It settles which session -c means, lest another become the latest before the turn. */
static const Fault *read_record(Arena *a, Options *o, Record *record)
{
	Str id;
	Store store;
	TRY(latest_choose(a, o, signals_deadline(), &id));
	if (!id.n)
		return NULL;
	o->session = id;
	o->resume_latest = false;
	TRY(setup_store(a, o, &store));
	Str path = store_options_path(a, &store, id);
	if (!store.folder.n || !file_exists(a, path) || !store_has(a, &store, id))
		return NULL;
	const Fault *f = file_read_text(a, path, MAX_FILE, signals_deadline(), &record->file);
	if (!f)
		f = json_parse(a, record->file, &record->root);
	if (!f && !json_is(record->root, JSON_OBJECT))
		f = fault(a, FAULT_CONFIG, "%.*s is not a JSON object", FMT(path));
	return fault_in(a, f, "the session's options (remove the file to go on without them)");
}

static bool variable_has_changed(Arena *a, const Options *o, const Record *record,
                                 const Option *option)
{
	Str then = json_text(json_get(record->root, "variables"), option->name);
	return option_origin(o, option) == FROM_VARIABLE &&
	       !str_eq(then, hash_of_variable(a, o, option));
}

/* Leaves out what a variable has been set to replace since. */
static const Json *still_meant(Arena *a, const Options *o, const Record *record)
{
	const Option *url = options_row(o, &o->agents.route.base_url);
	const Json *withheld = json_get(record->root, "withheld");
	bool other_route = variable_has_changed(a, o, record, url) || json_get(withheld, url->name);
	Json *meant = json_object(a);
	JSON_EACH (member, json_get(record->root, "options")) {
		const Option *option = option_find(json_name(member));
		if (option && !option->adds_up && variable_has_changed(a, o, record, option))
			continue;
		if (option && option->scope == SCOPE_ROUTE && other_route)
			continue;
		json_append(meant, json_name(member), json_alias(a, member));
	}
	return meant;
}

static void doubt_what_is_lost(Arena *a, Options *o, const Record *record, const Option *option)
{
	OptionOrigin origin = option_origin(o, option);
	if (origin == FROM_PRESET && json_get(json_get(record->root, "withheld"), option->name))
		options_doubt(a, o, "the session had --%s, which could not be kept: give it again",
		              option->name);
	if (option->scope != SCOPE_LIMIT || option->adds_up || origin == FROM_FLAG)
		return;
	const Json *then = json_get(json_get(record->root, "options"), option->name);
	if (!then)
		then = json_get(json_get(record->root, "limits"), option->name);
	if (!then)
		return;
	Str was = json_plain(a, then);
	if (!str_eq(was, json_plain(a, value_to_keep(a, option, option_texts(a, o, option)))))
		options_doubt(a, o, "%.*s replaces the session's --%s %.*s",
		              FMT(option_describe(a, o, option)), option->name, FMT(was));
}

static const Fault *apply_record(Arena *a, Options *o, const Record *record)
{
	bool newly_named = options_origin(o, &o->profile) == FROM_FLAG &&
	                   !str_eq(o->profile, json_text(record->root, "profile"));
	Layer layer = { .file = record->file,
		        .values = still_meant(a, o, record),
		        .origin = FROM_SESSION,
		        .beats = newly_named ? FROM_VARIABLE : FROM_PROFILE };
	TRY(layer_apply(a, o, &layer));
	layer.values = json_get(record->root, "limits");
	layer.beats = FROM_PRESET;
	TRY(layer_apply(a, o, &layer));
	for (const Option *option = option_table; option->name; option++)
		doubt_what_is_lost(a, o, record, option);
	return NULL;
}

/* Says whether the session names it, and nothing else does. */
static bool recall_name(Options *o, const Record *record, Str *field)
{
	const Option *option = options_row(o, field);
	Str name = json_text(record->root, option->name);
	if (!name.n || option_origin(o, option) == FROM_FLAG)
		return false;
	*field = name;
	o->origins[option - option_table] = FROM_SESSION;
	return true;
}

/* A profile may say where the sessions are, so one is applied to a copy just to find the record. */
const Fault *setup_recall(Arena *a, Options *o)
{
	Record record = { 0 };
	Options *first = options_copy(a, o);
	TRY(profile_apply(a, first));
	TRY(read_record(a, first, &record));
	bool other_file = recall_name(o, &record, &o->config);
	bool other_profile = recall_name(o, &record, &o->profile);
	if (other_file || other_profile) {
		TRY(fault_in(a, profile_apply(a, o), "the session's profile"));
		o->sessions = first->sessions;
		o->session = first->session;
		o->resume_latest = false;
	} else {
		*o = *first;
	}
	return record.root ? apply_record(a, o, &record) : NULL;
}
