#include "tool/arguments.h"

#include "format/schema.h"

static bool is_required(const Json *schema, Str name)
{
	JSON_EACH (required, json_get(schema, "required"))
		if (str_eq(json_str(required), name))
			return true;
	return false;
}

/* The value as the property wants it, if it only has quotes too many or too few. */
static Json *requoted(Arena *a, const Json *property, const Json *value)
{
	Json *same = json_alias(a, value), *other = NULL;
	if (!property || !schema_check(a, property, value))
		return same;
	if (value->kind == JSON_STRING)
		other = json_try(a, value->text);
	else if (value->kind > JSON_NULL &&
	         value->kind < JSON_STRING) /* A list's text is anyone's guess. */
		other = json_new(a, JSON_STRING, json_dump(a, value));
	return other && !schema_check(a, property, other) ? other : same;
}

static const Json *mended(Arena *a, const Json *schema, const Json *given)
{
	const Json *properties = json_get(schema, "properties");
	Json *arguments = json_object(a);
	if (!json_first(properties) && !json_first(json_get(schema, "required")))
		return arguments;
	JSON_EACH (value, given) {
		bool blank =
			value->kind == JSON_NULL || (value->kind == JSON_STRING && !value->text.n);
		const Json *property = json_member(properties, value->key);
		if (blank && !is_required(schema, value->key) &&
		    (!property || schema_check(a, property, value)))
			continue;
		json_append(arguments, value->key, requoted(a, property, value));
	}
	return arguments;
}

const Fault *arguments_read(Arena *a, const Tool *tool, Str text, const Json **arguments)
{
	const Json *schema = json_try(a, str_c(tool->parameters));
	const Json *given = json_try(a, str_or(str_trim(text), S("{}")));
	if (!json_is(given, JSON_OBJECT))
		return fault(a, FAULT_TOOL, "the arguments must be one JSON object");
	*arguments = given;
	if (tool->may & CHECKS_OWN_ARGUMENTS || !schema_check(a, schema, given))
		return NULL;
	*arguments = mended(a, schema, given);
	return fault_in(a, schema_check(a, schema, *arguments), "wrong arguments for %s",
	                tool->name);
}
