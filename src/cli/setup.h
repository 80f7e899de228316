/* From options to what the layers below take. */
#ifndef CLI_SETUP_H
#define CLI_SETUP_H

#include "cli/options.h"
#include "crew/crew.h"

/* Refuses more words than the verb takes, saying what it does take. */
MUST_CHECK const Fault *setup_count_words(Arena *a, const Options *o, size_t most,
                                          const char *takes);

Deadline setup_deadline(const Options *o); /* From now. */
/* Names --timeout in a fault that it caused. */
const Fault *setup_blame_deadline(Arena *a, const Options *o, Deadline deadline, const Fault *f);

/* These two only read options, and touch nothing. The second completes o->outfit's settings. */
MUST_CHECK const Fault *setup_store(Arena *a, const Options *o, Store *store);
MUST_CHECK const Fault *setup_settings(Arena *a, Options *o);

/* After that: the tools, the trace and the terminal's display. `tools` is --tools' default. */
MUST_CHECK const Fault *setup_agents(Arena *a, Options *o, const char *tools, Deadline deadline);
/* The project in --crew, the first word or the working folder; and -i with --inputs, as one. */
MUST_CHECK const Fault *setup_project(Arena *a, const Options *o, Project *project, Json **inputs);

/* Empty text gives NULL. */
MUST_CHECK const Fault *setup_read_object(Arena *a, const char *name, Str text, Json **object);
Json *setup_merge_inputs(Arena *a, const Json *inputs, const Json *overriding);

#endif
