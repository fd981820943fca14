/*
 * The stored form of one apply or undo: each path with what it held before and holds after. It is
 * the journal while the tree is being written, and afterwards what `undo` reads. docs/formats.md
 * describes the format.
 */
#pragma once

#include <stdint.h>

#include "base/fields.h"
#include "core/review/entry.h"

/* An entry whose bytes lie in the record's contents file. */
struct stored_entry {
	enum entry_kind kind;
	mode_t mode;
	uint64_t offset;
	uint64_t size;
	uint64_t hash;
};

struct step {
	char *path;        /* absolute */
	size_t root_len;   /* how much of PATH names its boundary */
	size_t anchor_len; /* how much names the directory that holds its spare files */
	struct stored_entry before;
	struct stored_entry after;
};

/* The name of the file that lists the steps, which says how far they have got. */
enum apply_record_phase {
	RECORD_UNSAVED,
	RECORD_STAGING,  /* spare files are being made; the tree is as it was */
	RECORD_WRITING,  /* some steps may have been taken */
	RECORD_WRITTEN,  /* all were taken, for good */
	RECORD_REVERTED, /* all were taken back, for good */
};

/* All zeroes is a record that stays in memory and keeps no contents, for a dry run. */
struct apply_record {
	char *dir;
	int contents_fd;
	uint64_t contents_size;
	enum apply_record_phase phase;
	int64_t token; /* random: it names the spare files */
	struct step *steps;
	size_t count;
	struct fields notes; /* the caller's own */
};

#define AUTO_RECORD CLEANUP(apply_record_free)

/* Makes DIR, which must not exist. */
int apply_record_create(struct apply_record *out, const char *dir, struct error *err);
/* A directory that no save has reached loads as RECORD_UNSAVED, with no steps. */
int apply_record_load(struct apply_record *out, const char *dir, struct error *err);

/* PATH lies beneath its first ROOT_LEN bytes. */
int apply_record_add(struct apply_record *record, const char *path, size_t root_len,
                     const struct entry *before, const struct entry *after, struct error *err);
void apply_record_sort(struct apply_record *record);
/* The step for the first LEN bytes of PATH, or NULL. The steps must be sorted. */
struct step *apply_record_find(const struct apply_record *record, const char *path, size_t len);
/* Whether STEP only removes a directory if it ends up empty. That needs no spare files. */
bool step_is_pruning(const struct step *step);

/* Writes the steps and notes to disk, as RECORD_STAGING. */
int apply_record_save(struct apply_record *record, struct error *err);
/* Needs no space, so that it works on a full disk. */
int apply_record_advance(struct apply_record *record, enum apply_record_phase phase,
                         struct error *err);

int apply_record_read(struct entry *out, const struct apply_record *record,
                      const struct stored_entry *stored, struct error *err);
/* Whether ENTRY has STORED's kind and bytes. */
bool apply_record_matches(const struct stored_entry *stored, const struct entry *entry);

/* Deletes the record in DIR, if there is one, so that a crash halfway leaves RECORD_UNSAVED. */
int apply_record_remove(const char *dir, struct error *err);
void apply_record_free(struct apply_record *record);
