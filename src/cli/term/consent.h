/* Asking the person at the terminal: may this call run, and will this task's answer do? */
#ifndef CLI_CONSENT_H
#define CLI_CONSENT_H

#include "agent/agent.h"

void consent_offer(AgentConfig *config); /* Sets its approval and review, if there is a terminal. */

#endif
