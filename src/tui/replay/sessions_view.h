/* The view that lists sessions, to replay them. */
#pragma once

#include "tui/keymap.h"

struct ui;

extern const struct keymap sessions_view_keys;

/* Pushes it, or says why it cannot. */
void sessions_view_open(struct ui *ui);
