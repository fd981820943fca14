/* SQLite's own check of the database file. */
#pragma once

struct error;

/* Reads the whole of the database at PATH. Fails with EUCLEAN if it is damaged. */
int integrity_check(const char *path, struct error *err);
