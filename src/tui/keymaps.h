/* Every key table, in the manual's order. */
#pragma once

#include "tui/keymap.h"

/* Ended by NULL. */
extern const struct keymap *const keymaps[];
