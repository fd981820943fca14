/* The tables of registered resources and of the links from groups to their members. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/memory.h"

struct db;
struct error;

/* For the list of migrations. */
extern const char resources_schema[];

/* It has a path, or a URL, or neither: then it is a group. Strings that do not apply are NULL. */
struct resource {
	char *name;
	char *path; /* absolute, and without symlinks when it was registered */
	char *url;  /* without credentials */
	char *ref;
	char *subpath;

	const struct resource **members; /* in the order in which they were linked */
	size_t member_count;
};

/* All zeroes is an empty list. */
struct resource_list {
	struct resource *items; /* by name */
	size_t count;
	size_t link_count;
	int64_t generation;
};

#define AUTO_RESOURCE_LIST CLEANUP(resources_free)

/* Replaces *LIST by both tables as they were at one moment. */
int resources_read(struct resource_list *list, struct db *db, struct error *err);
/* A number that changes whenever a resource is added, changed or removed. */
int resources_read_generation(int64_t *out, struct db *db, struct error *err);
/* NULL if there is none. */
const struct resource *resources_find(const struct resource_list *list, const char *name);
void resources_free(struct resource_list *list);

/* These only write. The rules are in core/resource/registry.h. */
int resources_insert(struct db *db, const struct resource *resource, struct error *err);
/* Its links to its members go with it. */
int resources_delete(struct db *db, const char *name, struct error *err);
int resources_link(struct db *db, const char *group, const char *member, struct error *err);
int resources_unlink(struct db *db, const char *group, const char *member, struct error *err);
