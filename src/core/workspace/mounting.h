/* How workspaces appear in a sandbox. Most of it is declared in workspace.h. */
#pragma once

#include "core/workspace/set.h"

/* Whether a single file must be mounted by itself, because its directory is needed as it is. */
bool mounting_needs_file_mount(const struct workspace_source *file,
                               const struct workspace_request *request);

/* Opens the top of an overlay that a sandbox holds a claim on, through that sandbox's mount. */
int mounting_open_live(const struct workspace_set *set, const struct workspace *workspace,
                       struct error *err);
