/* From options to what the layers below take. */
#ifndef CLI_SETUP_H
#define CLI_SETUP_H

#include "agent/cast.h"
#include "cli/options.h"

/* Refuses more words than the verb takes, saying what it does take. */
MUST_CHECK const Fault *setup_count_words(Arena *a, const Options *o, size_t most,
                                          const char *takes);

Deadline setup_deadline(const Options *o); /* From now. */
/* Names --timeout in a fault that it caused. */
const Fault *setup_blame_deadline(Arena *a, const Options *o, Deadline deadline, const Fault *f);

/* These three only read options, and touch nothing. */
MUST_CHECK const Fault *setup_store(Arena *a, const Options *o, Store *store);
MUST_CHECK const Fault *setup_route(Arena *a, const Options *o, RouteOptions *route);
MUST_CHECK const Fault *setup_workplace(Arena *a, const Options *o,
                                        Outfit *outfit); /* With the route. */

/* Also starts the trace, the terminal's display and MCP servers. `tools` is --tools' default. */
MUST_CHECK const Fault *setup_outfit(Arena *a, const Options *o, Str tools, Deadline deadline,
                                     Outfit *outfit);
/* The one that --crew or the first word names, or else that in the working folder. */
MUST_CHECK const Fault *setup_project(Arena *a, const Options *o, Project *project);

/* -i and --inputs, as one object. */
MUST_CHECK const Fault *setup_inputs(Arena *a, const Options *o, Json **inputs);
Json *setup_merge_inputs(Arena *a, const Json *inputs, const Json *overriding);

#endif
