/* The view that searches every recording, and opens the replay at a hit. */
#pragma once

#include "tui/keymap.h"

struct view;

extern const struct keymap search_view_keys;

/* Asks over OWNER, the top view, what to search for; then pushes it. Usable as a binding. */
void search_view_ask(struct view *owner);
