/* Starting and resuming agents, with this process's environment. These are blocking calls. */
#pragma once

#include <stdint.h>

struct agent_info;
struct client;
struct error;
struct progress;

/* Starts an ended agent again in its kept workspaces. */
int launch_resume(struct client *client, const struct agent_info *agent, struct error *err);

/* Starts a new agent like PARENT from its checkpoint number CHECKPOINT. NAME may be NULL. */
int launch_fork(int64_t *out_id, struct client *client, const struct agent_info *parent,
                int64_t checkpoint, const char *name, struct error *err);

/*
 * Waits until the agent's command is running or has ended, and fails with the reason if it could
 * not start. The agent is then in client_agents().
 */
int launch_await(struct client *client, int64_t agent, const struct progress *progress,
                 struct error *err);
