/* How a cell looks. All zeroes is the terminal's own foreground on its own background. */
#pragma once

#include <stdint.h>

/* A colour is COLOR_NONE, or one of the other two joined to an index or to 0xRRGGBB. */
enum {
	COLOR_NONE = 0,
	COLOR_INDEXED = 1 << 24,
	COLOR_RGB = 2 << 24,
	COLOR_VALUE = 0xffffff,
};

enum style_flag {
	STYLE_BOLD = 1 << 0,
	STYLE_FAINT = 1 << 1,
	STYLE_ITALIC = 1 << 2,
	STYLE_UNDERLINE = 1 << 3,
	STYLE_REVERSE = 1 << 4,
};

struct style {
	uint32_t fg;
	uint32_t bg;
	uint32_t flags;
};

/* TOP's colours where it has them, else BASE's; and the flags of both. */
struct style style_over(struct style base, struct style top);
