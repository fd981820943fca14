/* Copies of files that would otherwise exist nowhere. Only the operator deletes them. */
#pragma once

#include "core/review/apply_record.h"

struct home;

/* Where RECORD's copies go. */
char *rescue_dir(const struct home *home, const struct apply_record *record);

/* Writes ENTRY, a file or a symlink, at the absolute PATH taken as lying under DIR. */
int rescue_entry(const char *dir, const char *path, const struct entry *entry, struct error *err);
