/*
 * Every option, in the order of the help. option_table.c includes this with two meanings of OPTION:
 * name, argument, preset, help; then its field in Options, type, forms and letter, if it has one.
 */
/* clang-format off */
OPTION("api", "openai|anthropic|responses", "", "The route's dialect",
       agents.route.api, CHOICE, WORK)
OPTION("base-url", "URL", "", "The route's address",
       agents.route.base_url, TEXT, WORK)
OPTION("model", "NAME", "", "The model, sent as it is written",
       agents.route.model, TEXT, WORK | FOR_CHECK, 'm')
OPTION("key-file", "FILE", "", "Read the route's key from a file",
       agents.route.key_file, PATH, WORK)
OPTION("header", "'NAME: VALUE'", "", "Add a header to each request",
       headers, TEXTS, WORK)
OPTION("temperature", "X", "", "Sampling temperature",
       agents.route.tuning.temperature, TEXT, WORK)
OPTION("max-tokens", "N", "", "Most tokens in one reply",
       agents.route.tuning.max_tokens, COUNT, WORK)
OPTION("reasoning-effort", "LEVEL", "", "How hard to think, such as low or high",
       agents.route.tuning.effort, TEXT, WORK)
OPTION("extra-body", "JSON", "", "More fields for each request's body",
       extra_body, TEXT, WORK)
OPTION("stream", "", "", "Ask the route to stream; on when printing to a terminal",
       agents.route.stream, SWITCH, WORK)
OPTION("tool-calls", "native|text", "native", "How the model calls tools",
       tool_calls, CHOICE, WORK)
OPTION("retries", "N", "2", "Resends of one request",
       agents.route.retries, COUNT, WORK)
OPTION("ca-file", "FILE", "", "Trust only these certificates",
       agents.route.http.ca_file, PATH, WORK)
OPTION("cert-time", "DATE", "", "Check certificates as of this date",
       cert_time, TEXT, WORK)

OPTION("timeout", "S", "", "Deadline for everything: 600 for a turn, none for run",
       timeout_ms, SECONDS, WORK | FOR_SESSIONS)
OPTION("max-iter", "N", "25", "Tool rounds before the answer is demanded",
       agents.max_iter, COUNT, WORK)
OPTION("max-total-tokens", "N", "", "Start no request once this many tokens are spent",
       max_total_tokens, COUNT, WORK)
OPTION("jobs", "N", "8", "Tool calls, async tasks or rows at once",
       jobs, COUNT, WORK, 'j')

OPTION("sessions", "DIR", "", "Where transcripts and checkpoints are kept",
       sessions, PATH, WORK | FOR_SESSIONS)
OPTION("save", "", "1", "Keep the turn; --no-save writes nothing",
       save, SWITCH, WORK)
OPTION("system", "FILE", "", "Instructions in place of the default agent's",
       system, PATH, TALK | FOR_DOCTOR)
OPTION("replay", "messages|text", "messages", "How history is sent",
       replay, CHOICE, TALK | FOR_DOCTOR)
OPTION("history", "summary|trim", "summary", "What becomes of history that does not fit",
       history, CHOICE, TALK | FOR_DOCTOR)
OPTION("history-bytes", "N", "262144", "History is replayed whole up to this size",
       history_bytes, COUNT, TALK | FOR_DOCTOR)

OPTION("tools", "A,B", "", "Built-in tools, or none; else get_working_folder,run_shell",
       tools, TEXT, WORK)
OPTION("tool", "FILE", "", "Add a command tool",
       tool_files, PATHS, WORK)
OPTION("mcp-config", "FILE", "", "Add the tools of these MCP servers",
       mcp_files, PATHS, WORK)
OPTION("tool-timeout", "S", "60", "Deadline for one tool call",
       agents.policy.timeout_ms, SECONDS, WORK)
OPTION("sandbox", "off|read-only|workdir", "off", "Have the kernel confine the tools",
       sandbox, CHOICE, WORK)
OPTION("allow-read", "PATH", "", "Let tools read this too",
       agents.policy.allow_read, PATHS, WORK)
OPTION("allow-write", "PATH", "", "Let tools write this too",
       agents.policy.allow_write, PATHS, WORK)
OPTION("allow-net", "", "", "Let sandboxed tools use the network",
       agents.policy.allow_net, SWITCH, WORK)
OPTION("allow-private", "", "", "Let fetch_url reach loopback and private addresses",
       agents.policy.allow_private, SWITCH, WORK)
OPTION("yes", "", "", "Never ask for approval or review",
       yes, SWITCH, WORK, 'y')

OPTION("crew", "DIR", "", "Have a crew project answer",
       crew, PATH, TALK)
OPTION("message-input", "NAME", "", "The crew's input that the message fills",
       message_input, TEXT, TALK)
OPTION("input", "NAME=VALUE", "", "A crew's input; NAME=@FILE reads it from a file",
       input, TEXTS, CREWS, 'i')
OPTION("inputs", "JSON", "", "A crew's inputs, as an object",
       inputs, TEXT, CREWS)
OPTION("ignore-python", "", "", "Run the YAML, whatever crew.py adds",
       ignore_python, SWITCH, CREWS)
OPTION("resume", "", "", "Reuse the tasks that an earlier run finished",
       resume, SWITCH, FOR_RUN)
OPTION("each", "FILE", "", "Run once for each row of this JSONL file",
       each, PATH, FOR_RUN)
OPTION("shard", "I/N", "", "With --each: only every Nth row, from row I (0 to N-1)",
       shard, TEXT, FOR_RUN)

OPTION("session", "ID", "", "The session to start or continue",
       session, TEXT, FOR_ASK | FOR_CHAT, 's')
OPTION("continue", "", "", "Continue the latest session of ask or chat",
       resume_latest, SWITCH, FOR_ASK | FOR_CHAT, 'c')
OPTION("question-file", "FILE", "", "Read the message from a file, as a host's runner",
       question_file, PATH, FOR_ASK)
OPTION("older-than", "AGE", "", "What prune removes, such as 30d or 12h",
       older_than, TEXT, FOR_SESSIONS)

OPTION("json", "", "", "Print JSON",
       json, SWITCH, FOR_TURN | FOR_ASK | FOR_RUN | FOR_SESSIONS)
OPTION("exit-zero", "", "", "Exit with 0 once an answer or an error is printed",
       exit_zero, SWITCH, WORK)
OPTION("trace", "FILE", "", "Log requests, tool calls and tasks as JSON lines",
       trace, PATH, WORK)
OPTION("verbose", "", "", "Show the same on standard error",
       verbose, SWITCH, WORK, 'v')
OPTION("help", "", "", "Show this help",
       help, SWITCH, ALL, 'h')
OPTION("version", "", "", "Show the version",
       version, SWITCH, ALL)
