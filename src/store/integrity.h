/*
 * SQLite's own check of the database file. It reads every page, which is too slow for each start.
 * So whoever meets damage leaves a note beside the file, and the next writer to open it checks.
 */
#pragma once

struct db;
struct error;

/* Fails with EUCLEAN, and leaves the note, if the database at PATH is damaged. */
int integrity_check(const char *path, struct error *err);

/* Leaves the note. */
void integrity_doubt(const char *path);

/* If there is a note, checks DB and removes it. Damage to the boundary cache alone is mended. */
int integrity_review(struct db *db, const char *path, struct error *err);
