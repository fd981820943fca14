/* The operator's `notify:` command. */
#pragma once

#include "core/supervisor/state.h"

/* Runs it, if AGENT has one, with the news in its environment. Does not wait for it. */
void notify_operator(const struct agent *agent);
