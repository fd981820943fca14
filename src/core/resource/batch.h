/* What a command has learnt from its look-ups, until it sends that to the keeper in one request. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "store/boundary_cache.h"

struct fields;

enum {
	/* Each batch costs the supervisor a checkpoint, with its syncs. */
	BATCH_ITEMS_MAX = 8192,
	BATCH_PATH_BYTES_MAX = 1 << 20,
	BATCH_SLOTS = 2 * BATCH_ITEMS_MAX,
};

enum batch_action {
	BATCH_TOUCH,
	BATCH_PUT,
	BATCH_REPLACE_EXPIRED,
	BATCH_REPLACE_STALE,
};

struct batch_item {
	struct cache_entry entry;
	enum batch_action action;
	int64_t epoch; /* the table's when the entry was learnt */
	int64_t order; /* of its last use */
};

/* All zeroes is an empty batch. */
struct batch {
	struct batch_item items[BATCH_ITEMS_MAX];
	uint16_t slots[BATCH_SLOTS]; /* a hash table of indexes plus one */
	size_t count;
	size_t path_bytes;

	int64_t hits;
	int64_t misses;
	bool saw_damage;
};

/* The present, as entries record it. */
struct cache_time batch_now(void);

/* NULL if it has no item for DIRECTORY. */
const struct batch_item *batch_find(const struct batch *batch, const char *directory);
/* Takes ENTRY over, in place of any other for its directory. The batch must not be full. */
void batch_add(struct batch *batch, struct cache_entry *entry, enum batch_action action,
               int64_t epoch);
bool batch_is_full(const struct batch *batch);

/* Moves everything into REQUEST, and leaves BATCH empty. */
void batch_drain(struct fields *request, struct batch *batch);

/*
 * The keeper's half, in its transaction. An entry learnt before the table was last cleared is left
 * out: a batch in flight must not bring back what a plan or a changed resource has just dropped.
 */
int batch_store(struct db *db, const struct fields *request, struct error *err);
