/* The keys of a view, from its tables. */
#pragma once

#include "tui/keymap.h"

struct pen;

extern const struct keymap help_keys;

/* Shows all of SUBJECT's keys, over it. */
void help_open(struct view *subject);

/* Writes the hint line: as many of VIEW's keys as there is room for. */
void help_hints(const struct view *view, struct pen *pen);
