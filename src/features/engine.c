/* crew-engine: the engine contract, and nothing else. */
#include "cli/features.h"
#include "tool/builtin.h"

const BuiltinTool *const builtin_tools[] = {
	&builtin_get_working_folder,
	&builtin_run_shell,
	NULL,
};

const Features features = {
	.name = "crew-engine",
	.verbs = {
		[VERB_ENGINE] = engine_main,
		[VERB_VERSION] = version_main,
	},
	.conclude = invocation_conclude,
};
