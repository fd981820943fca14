/*
 * What a sandbox needs when the operator is root. Its programs have no capabilities and see another
 * uid, but to the kernel they still own all that root owns: private files, /proc's entries and the
 * device nodes. The shim sees to /proc.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct layout;
struct stat;

enum {
	ROOT_TREES_MAX = 16
};

/* System directories remounted so that root owns nothing in them. All zeroes is none. */
struct root_trees {
	int fds[ROOT_TREES_MAX];
	size_t count;
};

bool root_is_operator(void);

/* Whether this is another user's directory, which root enters only by a capability. */
bool root_loses_access(const struct stat *info);

/* Whether root's private files can be hidden exactly, and need not be found and masked. */
bool root_can_disown(void);

/* Changes a complete, unsettled LAYOUT to hold root back. Some places then need *OUT. */
void root_confine(struct root_trees *out, struct layout *layout);

/*
 * In the child that is about to execute bubblewrap: enters a mount namespace that has TREES, which
 * it closes, and read-only device nodes. Gives -1 and sets errno.
 */
int root_enter(struct root_trees *trees);
