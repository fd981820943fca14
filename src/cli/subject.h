/* The agent that a command's first operand names, and the connection through which it was found. */
#pragma once

#include "cli/command.h"
#include "store/agent_info.h"

struct subject {
	struct client *client;
	struct agent_info agent;
};

#define AUTO_SUBJECT CLEANUP(subject_close)

/* Release *OUT, zeroed at first, either way. */
int subject_open(struct subject *out, const struct args *args, struct error *err);
void subject_close(struct subject *subject);

/* Adds the agent of each of NAMES, once. Do this before acting on any, so that a typo costs
 * nothing. */
int subject_find_all(struct agent_list *out, struct client *client, const struct strlist *names,
                     struct error *err);
