/*
 * The only writer of the operator's tree: it takes all of a record's steps or none, across errors
 * and SIGKILL. There is one journal, and whoever changes what counts as applied holds its lock.
 */
#pragma once

#include "core/review/apply_record.h"

struct home;
struct progress;

/* Waits for its turn, then settles what a dead process left. Closing *LOCK_FD ends the turn. */
int journal_lock(int *lock_fd, const struct home *home, const struct progress *progress,
                 struct error *err);

/* Deletes a journal that was never committed, and frees it, at the end of the scope. */
#define AUTO_JOURNAL CLEANUP(journal_release)

/* Under the lock. Add steps and notes to *OUT, lay it out (scaffold.h), and commit it. */
int journal_begin(struct apply_record *out, const struct home *home, struct error *err);

/*
 * Succeeds if the tree has changed for good. Whatever tidying up failed after that point is told to
 * PROGRESS, and left to the next command.
 */
int journal_commit(struct apply_record *journal, const struct home *home,
                   const struct progress *progress, struct error *err);

void journal_release(struct apply_record *journal);
