/* Looking into trees of JSON values, and making them. */
#include "json.h"

Json *json_member(const Json *object, Str key)
{
	if (!json_is(object, JSON_OBJECT))
		return NULL;
	Json *found = NULL;
	for (Json *member = object->first; member; member = member->next)
		if (str_eq(member->key, key))
			found = member;
	return found;
}

Json *json_get(const Json *object, const char *key)
{
	return json_member(object, str_c(key));
}

Json *json_first(const Json *container)
{
	return container ? container->first : NULL;
}

bool json_is(const Json *value, JsonKind kind)
{
	return value && value->kind == kind;
}

bool json_present(const Json *value)
{
	return value && value->kind != JSON_NULL;
}

Str json_str(const Json *value)
{
	return json_is(value, JSON_STRING) ? value->text : S("");
}

Str json_text(const Json *object, const char *key)
{
	return json_str(json_get(object, key));
}

bool json_true(const Json *object, const char *key)
{
	return json_is(json_get(object, key), JSON_TRUE);
}

int64_t json_int(const Json *value, int64_t otherwise)
{
	Str whole, fraction;
	int64_t n;
	if (!json_is(value, JSON_NUMBER))
		return otherwise;
	str_cut(value->text, ".", &whole, &fraction);
	str_take_while(&fraction, "0");
	if (fraction.n || !str_to_int(whole, &n))
		return otherwise;
	return n;
}

Json *json_new(Arena *a, JsonKind kind, Str text)
{
	Json *value = NEW(a, Json, 1);
	*value = (Json){ .kind = kind, .text = text };
	return value;
}

Json *json_object(Arena *a)
{
	return json_new(a, JSON_OBJECT, S(""));
}

Json *json_alias(Arena *a, const Json *value)
{
	Json *alias = NEW(a, Json, 1);
	*alias = *value;
	return alias;
}

void json_append(Json *container, Str key, Json *value)
{
	value->key = key;
	value->next = NULL;
	if (container->last)
		container->last->next = value;
	else
		container->first = value;
	container->last = value;
	container->count++;
}

void json_append_all(Arena *a, Json *container, const Json *from)
{
	JSON_EACH (item, from)
		json_append(container, item->key, json_alias(a, item));
}
