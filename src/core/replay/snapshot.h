/* Which checkpoint holds an agent's files as they were at a moment of a replay. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "core/workspace/workspace.h"

struct home;
struct replay_agent;

struct snapshot {
	int64_t number;
	int64_t wall_ms;
	bool is_final; /* it was taken after a run ended, of what that run left */
	struct change_count changes;
};

/* Oldest first. All zeroes is none. */
struct snapshots {
	struct snapshot *items;
	size_t count;
};

/* Replaces *LIST. It stays empty if the agent's workspaces are gone. Changes nothing on disk. */
void snapshots_load(struct snapshots *list, const struct home *home, int64_t agent_id);
void snapshots_free(struct snapshots *list);

/* The last by TIME_MS that has not been thinned out; NULL only if LIST is empty. */
const struct snapshot *snapshots_at(const struct snapshots *list, const struct replay_agent *agent,
                                    int64_t time_ms);
