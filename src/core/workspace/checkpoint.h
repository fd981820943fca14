/* Reading an agent's files, and keeping the list of its checkpoints. */
#pragma once

#include "core/workspace/layer.h"
#include "core/workspace/scan.h"
#include "core/workspace/set.h"

/* A workspace's files as they are now. All zeroes is safe to free. */
struct survey {
	struct layer layer; /* empty unless it is an overlay */
	struct scan scan;
};

#define AUTO_SURVEY CLEANUP(survey_free)

/* Stores them, and changes nothing in SET. */
int survey_take(struct survey *out, const struct workspace_set *set, struct workspace *workspace,
                struct error *err);
void survey_free(struct survey *survey);

/* Adds the workspaces' trees to the list, in memory, and thins it if it is too long. */
int checkpoint_append(struct workspace_set *set, const char *reason, struct error *err);
