/* Typing into the selected agent: every key but a few is passed on. */
#pragma once

#include <stdbool.h>

#include "tui/keymap.h"

struct desk;

extern const struct keymap typing_keys;

/* An agent must be selected. */
void typing_open(struct desk *desk);
bool typing_is_on(const struct desk *desk);
/* Stops typing if the agent has ended. */
void typing_review(struct desk *desk);
