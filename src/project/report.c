#include "base/file.h"
#include "format/jsonc.h"
#include "format/yaml.h"
#include "project/loader.h"

/* Finding a line's number costs a pass over its file, so only so many are told. */
#define MAX_TOLD 40

static const Fault *placed(Loader *l, const char *at, const char *fmt, va_list args)
{
	Source source = { l->project->folder };
	Buf words = buf_new(l->a);
	for (size_t i = 0; i < l->sources.n; i++)
		if ((uintptr_t)at - (uintptr_t)l->sources.at[i].text.p <= l->sources.at[i].text.n)
			source = l->sources.at[i];
	buf_vfmt(&words, fmt, args);
	return fault_at(l->a, source, at, "%s", words.p);
}

bool report_fault(Loader *l, const Fault *f)
{
	l->over_limit |= fault_is(f, FAULT_LIMIT);
	if (f && l->problems.n < MAX_TOLD)
		str_push(l->a, &l->problems, f->text);
	else if (f)
		l->untold++;
	return !f;
}

void report_problem(Loader *l, const char *at, const char *fmt, ...)
{
	va_list args;
	va_start(args, fmt);
	if (l->problems.n < MAX_TOLD)
		report_fault(l, placed(l, at, fmt, args));
	else
		l->untold++;
	va_end(args);
}

void report_must_be(Loader *l, const Json *value, const char *name, const char *wanted)
{
	report_problem(l, value->at, "%s must be %s", name, wanted);
}

void report_lack(Loader *l, const Json *object, const char *what)
{
	report_problem(l, keys_place(object), "%.*s has no %s", FMT(object->key), what);
}

void report_warning(Loader *l, const char *at, const char *fmt, ...)
{
	StrList *warnings = &l->project->warnings;
	Str text = S("there are more warnings");
	va_list args;
	va_start(args, fmt);
	if (warnings->n < MAX_TOLD)
		text = placed(l, at, fmt, args)->text;
	if (warnings->n <= MAX_TOLD)
		str_push(l->a, warnings, str_take_until(&text, "\n")); /* Without the excerpt. */
	va_end(args);
}

const Fault *report_verdict(Loader *l)
{
	Buf all = buf_new(l->a);
	buf_add(&all, str_join(l->a, &l->problems, "\n"));
	if (l->untold)
		buf_fmt(&all, "\nand %zu more", l->untold);
	return all.n ? fault_of(l->over_limit ? FAULT_LIMIT : FAULT_CONFIG, &all) : NULL;
}

bool report_read(Loader *l, Str path, Source *source)
{
	if (!report_fault(l, file_read_text(l->a, path, PROJECT_MAX_FILE, l->deadline, source)))
		return false;
	PUSH(l->a, &l->sources, *source);
	return true;
}

/* Outer white space is left out, since a file's last line may be saved with or without its end. */
uint64_t report_hash(uint64_t hash, const Json *value)
{
	hash = str_hash(str_hash(hash + value->kind + 8ull * value->count, value->key),
	                str_trim(value->text));
	JSON_EACH (item, value)
		hash = report_hash(hash, item);
	return hash;
}

Json *report_read_object(Loader *l, Str path)
{
	Source source;
	Json *value;
	if (!report_read(l, path, &source) ||
	    !report_fault(l,
	                  (str_ends(path, "ml") ? yaml_parse : jsonc_parse)(l->a, source, &value)))
		return NULL;
	l->project->fingerprint = report_hash(l->project->fingerprint, value);
	if (value->kind == JSON_OBJECT && value->count)
		return value;
	report_fault(l, fault_at(l->a, source, value->at, "expected names with their settings"));
	return NULL;
}
