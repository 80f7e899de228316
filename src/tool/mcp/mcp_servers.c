/* Two mentions mean one server if they differ only in which of its tools they want. */
#include "tool/mcp/mcp_servers.h"

#include "base/jobs.h"
#include "base/wait.h"

typedef LIST(McpServer *) Servers;

static Arena memory;
static Servers servers;

static Str identity_of(Arena *a, const McpMention *mention)
{
	JsonWriter w = json_writer(a);
	json_open_array(&w, NULL);
	json_put_str(&w, NULL, mention->label);
	json_put_str(&w, NULL, mention->origin->workspace);
	JSON_EACH (member, mention->json) {
		if (str_among(json_name(member),
		              "tool_filter allowedTools cache_tools_list optional $start_ms"))
			continue;
		json_put_str(&w, NULL, json_name(member));
		json_put(&w, NULL, member);
	}
	json_close_array(&w);
	return json_written(&w);
}

static McpServer *find_server(Str identity)
{
	for (size_t i = 0; i < servers.n; i++)
		if (str_eq(servers.at[i]->identity, identity))
			return servers.at[i];
	return NULL;
}

const Fault *mcp_servers_get(Arena *a, const McpMention *mention, const HttpSettings *http,
                             Deadline deadline, McpServer **server)
{
	Str identity = identity_of(a, mention);
	McpConfig config = { 0 };
	*server = find_server(identity);
	if (*server) /* This one is only checked: it may be less trusted, or have a bad filter. */
		return mcp_config_read(a, mention->origin, mention->json, deadline, &config);

	const Fault *f =
		mcp_config_read(&memory, mention->origin, mention->json, deadline, &config);
	if (f)
		return fault_keep(a, f);
	McpServer *added = NEW(&memory, McpServer, 1);
	added->identity = str_copy(&memory, identity);
	added->session.config = config;
	added->session.http.spare.settings = *http;
	PUSH(&memory, &servers, added);
	*server = added;
	return NULL;
}

const Fault *mcp_servers_list_tools(Arena *a, Run *run, McpServer *server, Deadline deadline)
{
	TRY(wait_lock(a, &server->listing, deadline));
	const Fault *f = NULL;
	if (!server->listed) {
		server->tools.n = 0; /* An earlier try may have failed half way. */
		f = mcp_tool_list(a, &memory, run, &server->session, deadline, &server->tools);
		server->listed = f == NULL;
	}
	server->listing = false;
	return f;
}

static bool close_server(void *context, size_t index)
{
	(void)context;
	mcp_session_close(&servers.at[index]->session);
	return true;
}

void mcp_servers_close(void)
{
	if (!servers.n)
		return;
	jobs_run(servers.n, close_server, NULL);
	arena_free(&memory);
	servers = (Servers){ 0 };
}
