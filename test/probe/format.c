/*
 * `format yaml|jsonc|dotenv|schema`: reads a JSON list of texts from standard input, and prints a
 * line for each: {"value": ...} or {"error": "..."}. For `schema`, a text is [SCHEMA, VALUE].
 */
#include "base/file.h"
#include "base/utf8.h"
#include "format/dotenv.h"
#include "format/jsonc.h"
#include "format/schema.h"
#include "format/yaml.h"

static const Fault *parse(Arena *a, Str format, Source source, Json **value)
{
	Str warning;
	if (str_is(format, "dotenv"))
		return dotenv_parse(a, source, value, &warning);
	if (str_is(format, "yaml"))
		return yaml_parse(a, source, value);
	TRY(jsonc_parse(a, source, value));
	if (str_is(format, "schema"))
		return schema_check(a, json_first(*value), json_last(*value));
	return NULL;
}

int main(int argc, char **argv)
{
	Arena all = { 0 }, one = { 0 };
	Str input;
	if (argc != 2 || file_read_fd(&all, 0, S("input"), 256 * MIB, DEADLINE_NEVER, &input))
		return 2;
	const Json *texts = json_try(&all, input);
	JSON_EACH (text, texts) {
		Json *value;
		Source source = { S("text"), utf8_from_editor(&one, json_str(text)) };
		const Fault *f = parse(&one, str_c(argv[1]), source, &value);
		JsonWriter w = json_writer(&one);
		json_open_object(&w, NULL);
		if (f)
			json_put_str(&w, "error", f->text);
		else
			json_put(&w, "value", value);
		json_close_object(&w);
		buf_byte(&w.out, '\n');
		file_write_all(1, json_written(&w));
		arena_clear(&one);
	}
	arena_free(&one);
	arena_free(&all);
	return 0;
}
