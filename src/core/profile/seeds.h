/* The files that an agent finds in its HOME: its profile's seeds, and the operator's instructions.
 */
#pragma once

#include <stddef.h>

#include "base/strlist.h"

struct agent_spec;
struct fields;
struct progress;
struct sandbox_seed;

enum {
	SEEDS_FILES_MAX = 2000,
	SEEDS_BYTES_MAX = 16 << 20,
	SEEDS_DEPTH_MAX = 12
};

/* All zeroes is empty. */
struct seeds {
	struct sandbox_seed *items;
	size_t count;
	size_t bytes;
	struct strlist storage; /* what the items point to */
};

#define AUTO_SEEDS CLEANUP(seeds_free)

/* VALUES are for the seeds' placeholders. PROGRESS hears of what could not be copied. */
void seeds_gather(struct seeds *out, const struct agent_spec *spec, const struct fields *values,
                  const struct progress *progress);
void seeds_free(struct seeds *seeds);
