/* Makes recordings for the tests, on a clock that they move themselves. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"
#include "core/replay/recorder.h"

struct replay;

struct take {
	struct term *term;
	struct recorder *recorder;
	int64_t now_ms;
	struct buffer output; /* all of it */
};

#define AUTO_TAKE CLEANUP(take_free)

/* OPTIONS' term and clock are filled in. */
void take_begin(struct take *take, const char *path, int cols, int rows,
                struct recorder_options options);
/* Lets AFTER_MS pass, then writes and flushes. */
void take_write(struct take *take, int64_t after_ms, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
void take_bytes(struct take *take, int64_t after_ms, const void *bytes, size_t len);
/* About BYTES of numbered lines that compress badly, in reads a millisecond apart. */
void take_flood(struct take *take, size_t bytes);
void take_seal(struct take *take);
/* Without a seal, it is as if the recorder had been killed. */
void take_free(struct take *take);

/* Appends a random piece of what full-screen programs write, in the letters a to c. */
void take_random_output(struct buffer *out, uint64_t *seed);

struct replay *take_replay(const char *path);
/* These live until either is next called. The screen is without its last blank rows. */
const char *take_screen(struct replay *replay, int64_t time_ms);
const char *take_gaps(const struct replay *replay);
