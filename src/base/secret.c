#include "base/secret.h"

#include <string.h>
#include <unistd.h>

static Arena vault;
static StrList keys;
static StrList copies; /* NAME=VALUE of each variable that was read or wiped. */

void secret_add(Str key)
{
	for (size_t i = 0; i < keys.n; i++)
		if (str_eq(keys.at[i], key))
			return;
	if (key.n >= 8)
		PUSH(&vault, &keys, str_copy(&vault, key));
}

static Str scrub_one(Arena *a, Str text, Str key)
{
	Buf out = { .a = a };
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

static bool holds_key(Str text)
{
	for (size_t i = 0; i < keys.n; i++)
		if (str_find(text, keys.at[i]) < text.n)
			return true;
	return false;
}

bool secret_suspected(Str line)
{
	Str signs =
		S("_key -key apikey _token token\" token= secret password authorization bearer");
	for (Str sign; str_next(&signs, ' ', &sign);)
		for (Str rest = line; rest.n; rest = str_skip(rest, 1))
			if (str_eq_nocase(str_head(rest, sign.n), sign))
				return true;
	return holds_key(line);
}

/* Where the variable stands in the environment, or NULL. */
static char **slot_of(const char *name)
{
	size_t n = strlen(name);
	for (char **slot = environ; slot && *slot; slot++)
		if (**slot == *name && strncmp(*slot, name, n) == 0 && (*slot)[n] == '=')
			return slot;
	return NULL;
}

static bool value_in(const StrList *entries, const char *name, Str *value)
{
	for (size_t i = 0; i < entries->n; i++) {
		*value = entries->at[i];
		if (str_eat(value, name) && str_eat(value, "="))
			return true;
	}
	return false;
}

Str env_get(const char *name)
{
	Str value;
	char **slot = slot_of(name);
	/* Callers keep what they get, so it is a copy that env_seal cannot wipe. */
	if (slot && !value_in(&copies, name, &value))
		PUSH(&vault, &copies, str_copy(&vault, str_c(*slot)));
	return value_in(&copies, name, &value) ? str_trim(value) : S("");
}

/* The kernel shows /proc/PID/environ from these very bytes, and root can always read that. */
static void wipe(char **slot)
{
	Str entry = str_c(*slot);
	PUSH(&vault, &copies, str_copy(&vault, entry));
	memset(*slot, 0, entry.n);
	for (; *slot; slot++)
		slot[0] = slot[1];
}

void env_hide(const char *name)
{
	for (char **slot; (slot = slot_of(name)); wipe(slot))
		secret_add(str_trim(str_c(*slot + strlen(name) + 1)));
}

void env_seal(void)
{
	for (char **slot = environ; slot && *slot;) {
		if (holds_key(str_c(strchr(*slot, '='))))
			wipe(slot);
		else
			slot++;
	}
}
