#include "cli/verb/verbs.h"

#include "cli/suggest.h"

static const Fault *version_main(Arena *a, Options *o, Outcome *out)
{
	(void)a, (void)o;
	out->result = S("crew " CREW_VERSION);
	return NULL;
}

const Verb verb_table[] = {
	{ "ask", "[MESSAGE] [-]", FOR_ASK, "Answer one message; - adds standard input to it",
	  ask_main },
	{ "chat", "", FOR_CHAT, "Talk, turn after turn", chat_main },
	{ "run", "[DIR]", FOR_RUN, "Run a crew project and print its result", run_main },
	{ "check", "[DIR]", FOR_CHECK, "Show what a crew project will do, offline", check_main },
	{ "new", "DIR", FOR_OTHERS, "Start a crew project", new_main },
	{ "sessions", "[ACTION]", FOR_SESSIONS, "Transcripts: list, show ID, rm ID..., or prune",
	  sessions_main },
	{ "doctor", "", FOR_DOCTOR, "Try the set-up step by step, and say what is wrong",
	  doctor_main },
	{ "engine", "", FOR_TURN, "Print a host's definition for crew, with these options",
	  engine_main },
	{ "help", "[COMMAND]", FOR_OTHERS, "Show a command's options and examples", help_main },
	{ "version", "", FOR_OTHERS, "Show the version", version_main },
	{ "serve", "", FOR_OTHERS },
	{ "flow", "", FOR_OTHERS },
};

const Verb *verb_find(Str word)
{
	for (const Verb *verb = verb_table; verb < verb_table + COUNT(verb_table); verb++)
		if (str_is(word, verb->name))
			return verb;
	return NULL;
}

Str verb_suggest(Str mistyped)
{
	Suggestion best = { mistyped };
	for (const Verb *verb = verb_table; verb->main; verb++)
		suggest_try(&best, str_c(verb->name));
	return best.word;
}
