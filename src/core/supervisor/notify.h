/* The operator's `notify:` command. */
#pragma once

#include "core/supervisor/state.h"

/* Runs it, if AGENT has one, with the news in its environment. Does not wait for it. */
void notify_operator(const struct agent *agent);

/* Call it before reaping any child that is not a worker. */
void notify_forget(struct supervisor *supervisor, pid_t pid);

/* Kills the commands that still run. While NOTIFIERS_MAX of them do, no more are started. */
void notify_kill_all(const struct supervisor *supervisor);
