/* How the operator is shown a file of an agent that may have several workspaces. */
#pragma once

#include <stddef.h>

struct workspace_set;

/* The deepest directory that holds every local workspace of SET; NULL if all are remote. */
char *label_common_dir(const struct workspace_set *set);

/*
 * What goes before a path of that workspace: nothing if it is the only one, else its place beneath
 * the common directory, or a remote source's name, with a slash.
 */
char *label_prefix(const struct workspace_set *set, size_t workspace);
