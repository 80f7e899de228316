/* From options to the plain configs that the layers below take. */
#ifndef CLI_SETUP_H
#define CLI_SETUP_H

#include "cli/invocation.h"
#include "engine/turn.h"

/* Refuses more words than the verb takes, saying what it does take. */
MUST_CHECK const Fault *setup_count_words(Arena *a, const Options *o, size_t most,
                                          const char *takes);
MUST_CHECK const Fault *setup_stop_at_doubt(Arena *a, const Options *o); /* At one that `stops`. */
void setup_tell_doubts(Invocation *inv);                                 /* As warnings, once. */
/* Could this value of the option be a key, or hold one? Such is never written anywhere. */
bool setup_holds_key(const Options *o, const Option *option, Str value);
bool setup_names_variable(Str text);    /* As --key-env must. A key that was pasted does not. */
bool setup_names_profile(Str fallback); /* It is @PROFILE, and not a model. */
/* Empty text gives NULL. */
MUST_CHECK const Fault *setup_read_object(Arena *a, const char *name, Str text, Json **object);

/* These two only read options, and touch nothing. The second completes o->agents' settings. */
MUST_CHECK const Fault *setup_store(Arena *a, const Options *o, Store *store);
MUST_CHECK const Fault *setup_settings(Arena *a, Options *o);
/* After that: the jobs, the trace and the tools. `tools` is the default for --tools. */
MUST_CHECK const Fault *setup_agents(Arena *a, Invocation *inv, const char *tools);
/* After that: is this within the paths that tools may read, or write? It need not exist. */
bool setup_tools_reach(Arena *a, const Options *o, Str path, bool write);

HistoryOptions setup_history(const Options *o);
MUST_CHECK const Fault *setup_refuse_inputs(Arena *a, const Options *o); /* There is no crew. */
/* The agent alone, whose tools setup_agents makes, before or after. */
MUST_CHECK const Fault *setup_default_agent(Arena *a, Invocation *inv, bool live,
                                            TurnConfig *config);
/* Both, for the default agent or --crew. `live`: report words as they are streamed. */
MUST_CHECK const Fault *setup_answer(Arena *a, Invocation *inv, bool live, TurnConfig *config);
/* All of the above. */
MUST_CHECK const Fault *setup_turns(Arena *a, Invocation *inv, bool live, TurnConfig *config);

#endif
