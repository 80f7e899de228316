/* The operator's record of what ran: JSON lines in --trace, and on standard error for --verbose. */
#ifndef CLI_TRACE_H
#define CLI_TRACE_H

#include "cli/options.h"

MUST_CHECK const Fault *trace_start(Arena *a, const Options *o);
void trace_session(Str id); /* Named in each line from now on. It must outlive them. */

#endif
