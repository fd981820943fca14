/* Reads the operator's files, and the repositories among them, into a store. */
#pragma once

#include "core/workspace/scan.h"

struct home;
struct progress;
struct workspace;

struct snapshot_spec {
	const struct home *home;
	const char *dir;              /* the top of the files: host_dir, or a fetched checkout */
	const struct strlist *nested; /* boundaries in it that count even if they are ignored */
	const struct strlist *carry;  /* may be NULL */
	const git_oid *kept;          /* as for a scan */
	size_t kept_count;

	bool lists_carried;

	/* If set, WORKSPACE gets its roots, and each repository a seed named by its number here. */
	const char *seeds_dir;
	const struct progress *progress;
};

/* WORKSPACE has its source and its store, and the caller has taken its turn there. */
int snapshot_take(struct scan *out, struct workspace *workspace, const struct snapshot_spec *spec,
                  struct error *err);
