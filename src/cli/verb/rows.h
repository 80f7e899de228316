/* `crew run --each`: a kickoff and an envelope for each row, in order, in bounded memory. */
#ifndef CLI_ROWS_H
#define CLI_ROWS_H

#include "cli/options.h"
#include "cli/outcome.h"

/* Each row's kickoff is a copy of `model`, and is counted in its meter. */
MUST_CHECK const Fault *rows_run(Arena *a, const Options *o, Kickoff *model, const Json *inputs,
                                 Outcome *outcome);

#endif
