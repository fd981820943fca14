/* The numbered migrations. PRAGMA user_version holds the number of the last one applied. */
#pragma once

struct db;
struct error;

/* Fails if the database at PATH comes from a newer paddock. Writes nothing. */
int schema_check(struct db *db, const char *path, struct error *err);

/* Applies the missing migrations, all or none. */
int schema_migrate(struct db *db, struct error *err);
