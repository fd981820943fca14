#include "core/review/label.h"

#include "base/path.h"
#include "core/workspace/set.h"

char *label_common_dir(const struct workspace_set *set)
{
	char *common = NULL;

	for (size_t i = 0; i < set->count; i++) {
		const char *dir = set->workspaces[i].host_dir;

		if (dir && !common)
			common = xstrdup(dir);
		while (dir && !path_within(dir, common)) {
			AUTO_FREE char *deeper = common;

			common = path_parent(deeper);
		}
	}
	return common;
}

char *label_prefix(const struct workspace_set *set, size_t workspace)
{
	const struct workspace *own = &set->workspaces[workspace];
	AUTO_FREE char *common = label_common_dir(set);

	if (set->count == 1)
		return xstrdup("");

	const char *name =
		own->host_dir ? path_beneath(own->host_dir, common) : path_name(own->target);

	return xasprintf("%s%s", name, *name ? "/" : "");
}
