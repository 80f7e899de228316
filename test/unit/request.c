/* The bodies of requests to a route. */
#include "check.h"
#include "model/dialect.h"

TEST(a_one_off_is_not_cached_even_with_its_tools_in_text)
{
	Route route = { .dialect = &anthropic_dialect };
	Conversation conversation = { .prompt = message_of_text(a, ROLE_USER, S("Go.")) };
	PUSH(a, &conversation.tools, (ToolSchema){ "look", "Looks.", "{}" });
	CHECK(str_has(request_body(a, &route, &conversation, QUIRK_TEXT_TOOLS), "cache_control"));
	conversation.one_off = true;
	CHECK(!str_has(request_body(a, &route, &conversation, QUIRK_TEXT_TOOLS), "cache_control"));
}
