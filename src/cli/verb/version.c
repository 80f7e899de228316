/* `crew version` and --version. Both builds say the same, since they are one release. */
#include "cli/features.h"

const Fault *version_main(Arena *a, Invocation *inv)
{
	(void)a;
	inv->outcome.result = S("crew " CREW_VERSION);
	return NULL;
}
