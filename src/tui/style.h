/* How a cell looks. All zeroes is the terminal's own foreground on its own background. */
#pragma once

#include <stdint.h>

#include "core/term/term.h"

/* Colours and flags are the emulator's: TERM_COLOR_* and enum term_attribute. */
struct style {
	uint32_t fg;
	uint32_t bg;
	uint32_t flags;
};

/* TOP's colours where it has them, else BASE's; and the flags of both. */
struct style style_over(struct style base, struct style top);
