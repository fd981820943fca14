/*
 * What an agent changed between two checkpoints, over all of its workspaces.
 *
 * Opening compares trees and finds renames; a file's lines are computed when they are first asked
 * for. Paths and lines are the agent's bytes: make them safe before drawing or printing them.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/memory.h"

struct diff;
struct error;
struct home;

/* An end of a diff is a checkpoint's number or one of these. */
enum {
	DIFF_BASE = -1,     /* the base, wherever `sync` has moved it */
	DIFF_APPLIED = -2,  /* the base and what has been applied since */
	DIFF_SEEN = -3,     /* as of diff_mark_seen(); the base before the first */
	DIFF_PREVIOUS = -4, /* only as FROM: the checkpoint before TO */
	DIFF_LATEST = -5,   /* the last checkpoint; opening takes no new one */
};

enum diff_status {
	DIFF_ADDED = 'A',
	DIFF_DELETED = 'D',
	DIFF_MODIFIED = 'M', /* in content, mode or both */
	DIFF_RENAMED = 'R',
	DIFF_RETYPED = 'T', /* between file and symlink */
};

struct diff_file {
	enum diff_status status;
	size_t workspace;     /* for diff_workspace() */
	const char *path;     /* to show; with the workspace's name in front if there are several */
	const char *old_path; /* likewise; equal to PATH unless renamed */
	const char *sandbox_path; /* absolute, as the agent knows it */
	uint32_t old_mode;        /* as in git: 0100644, 0100755, 0120000; 0 where it is absent */
	uint32_t new_mode;
	/* Why it may later run on the host, or NULL. Static: "runs as a git hook" */
	const char *risk;
	bool applied; /* the operator has already applied this very version */
};

struct diff_stat {
	size_t added;
	size_t removed;
	bool binary; /* or too large to compare: it has no hunks */
	uint64_t old_size;
	uint64_t new_size;
};

struct diff_line {
	const char *text; /* LEN bytes, without the newline, and not ended by NUL */
	uint32_t len;
	uint32_t old_number; /* from 1; 0 where the line is not on that side */
	uint32_t new_number;
	char origin;     /* ' ', '+' or '-' */
	bool no_newline; /* the file ends here without one */
};

struct diff_hunk {
	const char *header; /* "@@ -1,3 +1,4 @@ int main(void)" */
	size_t first_line;  /* in diff_text.lines */
	size_t line_count;
};

struct diff_text {
	struct diff_stat stat;
	const struct diff_hunk *hunks;
	size_t hunk_count;
	const struct diff_line *lines;
	size_t line_count;
};

#define AUTO_DIFF CLEANUP(diff_free_at)

int diff_open(struct diff **out, const struct home *home, int64_t agent_id, int from, int to,
              struct error *err);
/* Accepts NULL. */
void diff_free(struct diff *diff);
void diff_free_at(struct diff **diff);

/* The number of the checkpoint that TO turned out to be. */
int diff_checkpoint(const struct diff *diff);

/* Files are in order of workspace, then path. They live as long as DIFF. */
size_t diff_file_count(const struct diff *diff);
const struct diff_file *diff_file(const struct diff *diff, size_t file);

/* The boundary's absolute path on the host, or a remote source's name. */
const char *diff_workspace(const struct diff *diff, size_t workspace);

/* Compares the file once, and remembers the counts. */
int diff_stat(struct diff_stat *out, struct diff *diff, size_t file, struct error *err);

/*
 * The file's hunks and lines. The most recently used files stay loaded, up to a cap: *OUT lives
 * until DIFF_TEXTS_KEPT other files have been loaded, and asking again is cheap.
 */
enum {
	DIFF_TEXTS_KEPT = 2
};
int diff_load(const struct diff_text **out, struct diff *diff, size_t file, struct error *err);

/* Bytes of a line's text. */
struct diff_span {
	uint32_t start;
	uint32_t len;
};

enum {
	DIFF_SPANS_MAX = 32
};

/*
 * The words of LINE that differ from the line it replaces or is replaced by, in order. Gives their
 * count: none where it has no such partner, or too little in common with it. Cheap enough to call
 * for each line drawn.
 */
size_t diff_words(struct diff_span out[DIFF_SPANS_MAX], const struct diff_text *text, size_t line);

/* Remembers TO as what the operator has looked at, for DIFF_SEEN. */
int diff_mark_seen(const struct diff *diff, struct error *err);

/* Picking, for apply_request.picked. Nothing is picked at first. */
enum diff_picked {
	DIFF_PICKED_NONE,
	DIFF_PICKED_SOME,
	DIFF_PICKED_ALL,
};

void diff_pick_file(struct diff *diff, size_t file, bool picked);
/* The file must have been loaded at some time. */
void diff_pick_hunk(struct diff *diff, size_t file, size_t hunk, bool picked);
enum diff_picked diff_file_picked(const struct diff *diff, size_t file);
bool diff_hunk_picked(const struct diff *diff, size_t file, size_t hunk);
