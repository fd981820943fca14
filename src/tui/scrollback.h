/* A still copy of a terminal and its history, to scroll, search and copy from. */
#pragma once

#include <stdbool.h>

#include "tui/canvas.h"
#include "tui/keymap.h"

struct buffer;
struct error;
struct key_event;

extern const struct keymap scrollback_keys;

struct scrollback_source {
	/* Runs in a job, and appends the saved term. */
	int (*load)(struct view *owner, struct buffer *out, struct error *err);
	/* Where OWNER has just drawn the live screen, which the copy then covers. */
	struct rect (*place)(struct view *owner);
};

enum scrollback_start {
	SCROLLBACK_AT_END,
	SCROLLBACK_PAGE_UP,
	SCROLLBACK_SEARCH,
};

/* Opens over OWNER. SOURCE is static. */
void scrollback_open(struct view *owner, const struct scrollback_source *source,
                     enum scrollback_start start);

/*
 * Give it the mouse events that the program on the screen has no use for: it opens when the wheel
 * turns back or a drag begins there. *PRESS remembers the last press. Gives whether it opened.
 */
bool scrollback_follow_mouse(struct view *owner, const struct scrollback_source *source,
                             const struct key_event *event, struct key_event *press);
