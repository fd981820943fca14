/*
 * Ctrl-C and SIGTERM while a command waits on its agents: they are stopped first, so that when the
 * command is gone their processes and temporary clones are too. A second signal ends it at once.
 */
#pragma once

#include <stdbool.h>

#include "base/memory.h"

struct client;
struct event;
struct id_list;

struct cancel {
	struct client *client;
	const struct id_list *agents;
	bool spares_running; /* only those that have yet to start are stopped */
	struct event *event;
};

#define AUTO_CANCEL CLEANUP(cancel_end)

/* One at a time. The caller goes on running the client's loop until the agents have ended. */
void cancel_begin(struct cancel *cancel);
/* Does not return if a signal came: it now has its usual effect. */
void cancel_end(struct cancel *cancel);
