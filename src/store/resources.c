#include "store/resources.h"

#include <string.h>

#include "store/db.h"

const char resources_schema[] = "CREATE TABLE resources ("
				"  name TEXT PRIMARY KEY,"
				"  path TEXT, url TEXT, ref TEXT, subpath TEXT,"
				"  CHECK (path IS NULL OR url IS NULL)"
				") STRICT;"
				"CREATE TABLE resource_links ("
				"  id INTEGER PRIMARY KEY,"
				"  parent TEXT NOT NULL REFERENCES resources ON DELETE CASCADE,"
				"  member TEXT NOT NULL REFERENCES resources,"
				"  UNIQUE (parent, member)"
				") STRICT;"
				"CREATE TABLE resource_generation (number INTEGER NOT NULL) STRICT;"
				"INSERT INTO resource_generation VALUES (1);"
				"CREATE TRIGGER resource_added AFTER INSERT ON resources"
				"  BEGIN UPDATE resource_generation SET number = number + 1; END;"
				"CREATE TRIGGER resource_changed AFTER UPDATE ON resources"
				"  BEGIN UPDATE resource_generation SET number = number + 1; END;"
				"CREATE TRIGGER resource_removed AFTER DELETE ON resources"
				"  BEGIN UPDATE resource_generation SET number = number + 1; END;";

static int compare_name(const void *name, const void *resource)
{
	return strcmp(name, ((const struct resource *)resource)->name);
}

static struct resource *find(const struct resource_list *list, const char *name)
{
	if (list->count == 0)
		return NULL;
	return bsearch(name, list->items, list->count, sizeof(*list->items), compare_name);
}

const struct resource *resources_find(const struct resource_list *list, const char *name)
{
	return find(list, name);
}

static void add_resource(void *context, const struct db_row *row)
{
	struct resource_list *list = context;

	list->items = xgrow(list->items, list->count, sizeof(*list->items));
	list->items[list->count++] = (struct resource){
		.name = xstrdup(db_row_text(row, 0)),
		.path = xstrdup(db_row_text(row, 1)),
		.url = xstrdup(db_row_text(row, 2)),
		.ref = xstrdup(db_row_text(row, 3)),
		.subpath = xstrdup(db_row_text(row, 4)),
	};
}

static void add_link(void *context, const struct db_row *row)
{
	struct resource_list *list = context;
	struct resource *group = find(list, db_row_text(row, 0));
	const struct resource *member = find(list, db_row_text(row, 1));

	if (!group || !member)
		return;
	group->members = xgrow(group->members, group->member_count, sizeof(struct resource *));
	group->members[group->member_count++] = member;
	list->link_count++;
}

int resources_read_generation(int64_t *out, struct db *db, struct error *err)
{
	return db_get_int(out, db, "SELECT number FROM resource_generation", NULL, err);
}

static int read_tables(struct resource_list *list, struct db *db, struct error *err)
{
	if (db_each(db, "SELECT name, path, url, ref, subpath FROM resources ORDER BY name", NULL,
	            add_resource, list, err) < 0 ||
	    db_each(db, "SELECT parent, member FROM resource_links ORDER BY id", NULL, add_link,
	            list, err) < 0)
		return -1;
	return resources_read_generation(&list->generation, db, err);
}

int resources_read(struct resource_list *list, struct db *db, struct error *err)
{
	resources_free(list);
	if (db_begin(db, err) == 0 && db_end(db, read_tables(list, db, err), err) == 0)
		return 0;
	resources_free(list);
	return -1;
}

void resources_free(struct resource_list *list)
{
	for (size_t i = 0; i < list->count; i++) {
		struct resource *resource = &list->items[i];

		free(resource->name);
		free(resource->path);
		free(resource->url);
		free(resource->ref);
		free(resource->subpath);
		free(resource->members);
	}
	free(list->items);
	*list = (struct resource_list){ 0 };
}

int resources_insert(struct db *db, const struct resource *resource, struct error *err)
{
	return db_run(db, "INSERT INTO resources VALUES (?, ?, ?, ?, ?)",
	              DB_ARGS(db_text(resource->name), db_text(resource->path),
	                      db_text(resource->url), db_text(resource->ref),
	                      db_text(resource->subpath)),
	              err);
}

int resources_delete(struct db *db, const char *name, struct error *err)
{
	return db_run(db, "DELETE FROM resources WHERE name = ?", DB_ARGS(db_text(name)), err);
}

int resources_link(struct db *db, const char *group, const char *member, struct error *err)
{
	return db_run(db, "INSERT INTO resource_links (parent, member) VALUES (?, ?)",
	              DB_ARGS(db_text(group), db_text(member)), err);
}

int resources_unlink(struct db *db, const char *group, const char *member, struct error *err)
{
	return db_run(db, "DELETE FROM resource_links WHERE parent = ? AND member = ?",
	              DB_ARGS(db_text(group), db_text(member)), err);
}
