/* Learns the id of one file, and stores its contents, with as little reading as is safe. */
#pragma once

#include <stdint.h>

struct error;
struct node;
struct store;

enum {
	CAPTURE_BYTES_MAX = 100 << 20
};

enum capture_result {
	CAPTURE_FAILED = -1,
	CAPTURE_DONE,
	CAPTURE_HUGE,
	CAPTURE_UNREADABLE,
	CAPTURE_REPLACED /* it is gone, or no longer of its kind */
};

struct capture {
	struct store *store;
	int dir_fd;
	const struct node *cached;  /* the same path at an earlier scan, or NULL */
	const struct node *indexed; /* and in the operator's git index, or NULL */
};

/* NODE, a regular file or a symlink, has its name and stat data. Sets its id and flags. */
enum capture_result capture_file(struct node *node, const struct capture *capture,
                                 struct error *err);
