/*
 * Appends blocks, marks and the index to a recording, and keeps it within its cap.
 *
 * Times never go back. After a failed write the file ends at its last whole chunk and no block is
 * open: output is counted but dropped, until a new block starts with a mark that says so.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "store/recording/chunk.h"

struct buffer;
struct error;
struct writer;

/*
 * Takes over FD, an empty file. Of IDENTITY it keeps the salt, the wall clock and the secrets.
 * MAX_BYTES is 0 for no cap.
 */
struct writer *writer_new(int fd, const struct anchor *identity, int64_t max_bytes);
/* Writes nothing. */
void writer_free(struct writer *writer);

/* KEYFRAME is the terminal's state after all output so far. */
int writer_start_block(struct writer *writer, int64_t time_ms, const struct buffer *keyframe,
                       struct error *err);
bool writer_has_block(const struct writer *writer);
/* Whether the open block has grown enough to be worth another keyframe. */
bool writer_block_is_full(const struct writer *writer, int64_t time_ms);

/* LEN is at most CHUNK_RAW_MAX. */
int writer_output(struct writer *writer, int64_t time_ms, const void *bytes, size_t len,
                  struct error *err);
int writer_mark(struct writer *writer, const struct mark *mark, struct error *err);
int writer_flush(struct writer *writer, struct error *err);

/* Whether only a follower keeps the oldest output from being dropped. */
bool writer_is_held(const struct writer *writer);

/* Needs an open block. */
int writer_seal(struct writer *writer, int64_t time_ms, struct error *err);

/* Appends ANCHOR and MARK to FD, whose writer is gone. */
int writer_append_cut(int fd, const struct anchor *anchor, const struct mark *mark,
                      struct error *err);
