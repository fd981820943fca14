/*
 * Searches one block of a recording. The emulator has the last word on every hit, but it is spared
 * the styling, and all plain scrolling text in which the needle cannot be.
 */
#pragma once

#include <stddef.h>

#include "store/recording/cursor.h"

struct error;
struct hits;
struct needle;
struct recording;
struct sweep;

/* Each thread needs its own. It only reads RECORDING. */
struct sweep *sweep_new(const struct recording *recording, const struct needle *needle);
void sweep_free(struct sweep *sweep);

/*
 * Adds the hits in block INDEX to OUT, with only their lines and run_ms set. *AFTER gets the event
 * that follows the block, which tells what is missing from it.
 */
int sweep_block(struct sweep *sweep, size_t index, struct hits *out, struct cursor_event *after,
                struct error *err);
