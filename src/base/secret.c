#include "base/secret.h"

#include <string.h>
#include <unistd.h>

static Arena vault;
static StrList keys, hidden;
static StrList copies; /* NAME=VALUE of each variable that was read or wiped. */

void secret_add(Str key)
{
	for (size_t i = 0; i < keys.n; i++)
		if (str_eq(keys.at[i], key))
			return;
	if (key.n >= 8)
		str_push(&vault, &keys, str_copy(&vault, key));
}

static Str scrub_one(Arena *a, Str text, Str key)
{
	Buf out = buf_new(a);
	for (size_t at; (at = str_find(text, key)) < text.n; text = str_skip(text, at + key.n)) {
		buf_add(&out, str_head(text, at));
		buf_add(&out, S("[key]"));
	}
	if (!out.n)
		return text;
	buf_add(&out, text);
	return buf_str(&out);
}

Str secret_scrub(Arena *a, Str text)
{
	for (size_t i = 0; i < keys.n; i++)
		text = scrub_one(a, text, keys.at[i]);
	return text;
}

size_t secret_pending(Str text)
{
	size_t most = 0;
	for (size_t i = 0; i < keys.n; i++)
		for (size_t n = MIN(keys.at[i].n - 1, text.n); n > most; n--)
			if (str_eq(str_skip(text, text.n - n), str_head(keys.at[i], n)))
				most = n;
	return most;
}

static bool holds(Str text, const StrList *these)
{
	for (size_t i = 0; i < these->n; i++)
		if (str_find(text, these->at[i]) < text.n)
			return true;
	return false;
}

bool secret_suspected(Str line)
{
	Str signs =
		S("_key -key apikey _token token\" token= secret password authorization bearer");
	for (Str sign; str_next(&signs, ' ', &sign);)
		if (str_find_nocase(line, sign) < line.n)
			return true;
	return holds(line, &keys);
}

static bool names(const char *entry, Str name)
{
	return name.n && *entry == *name.p && strncmp(entry, name.p, name.n) == 0 &&
	       strnlen(entry, name.n) == name.n && entry[name.n] == '=';
}

/* Where the variable stands in the environment, or NULL. */
static char **slot_of(Str name)
{
	for (char **slot = environ; slot && *slot; slot++)
		if (names(*slot, name))
			return slot;
	return NULL;
}

/* Callers keep what they get, so it is a copy, which env_seal cannot wipe. */
Str env_value(Str name)
{
	for (size_t i = copies.n; i--;)
		if (names(copies.at[i].p, name))
			return str_trim(str_skip(copies.at[i], name.n + 1));
	char **slot = slot_of(name);
	if (!slot)
		return S("");
	str_push(&vault, &copies, str_copy(&vault, str_c(*slot)));
	return env_value(name);
}

Str env_get(const char *name)
{
	return env_value(str_c(name));
}

void env_offer(Str name, Str value)
{
	if (value.n && !env_value(name).n)
		str_push(&vault, &copies,
		         str_copy(&vault, str_fmt(&vault, "%.*s=%.*s", FMT(name), FMT(value))));
}

/* The kernel shows /proc/PID/environ from these very bytes, and root can always read that. */
static void wipe(char **slot)
{
	Str entry = str_c(*slot);
	str_push(&vault, &copies, str_copy(&vault, entry));
	memset(*slot, 0, entry.n);
	for (; *slot; slot++)
		slot[0] = slot[1];
}

void env_hide(Str name)
{
	for (char **slot; (slot = slot_of(name)); wipe(slot)) {
		size_t known = keys.n;
		secret_add(str_trim(str_c(*slot + name.n + 1)));
		if (keys.n > known)
			PUSH(&vault, &hidden, keys.at[known]);
	}
}

bool env_holds_hidden(Str text)
{
	return holds(text, &hidden);
}

void env_put(char *entry)
{
	LIST(char *) all = { 0 };
	Str name = str_between(entry, strchrnul(entry, '='));
	for (char **slot = environ; slot && *slot; slot++)
		if (!names(*slot, name))
			PUSH(&vault, &all, *slot);
	PUSH(&vault, &all, entry);
	PUSH(&vault, &all, NULL);
	environ = all.at;
}

void env_seal(void)
{
	for (char **slot = environ; slot && *slot;) {
		if (holds(str_c(strchr(*slot, '=')), &keys))
			wipe(slot);
		else
			slot++;
	}
}
