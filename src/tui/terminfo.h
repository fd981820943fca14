/* The description of the operator's terminal. */
#pragma once

#include <stdbool.h>

struct error;

/*
 * In an entry from terminfo_with_rgb(), colours below 256 are the palette's and the rest are
 * 0xRRGGBB. So pure blues, which would read as the palette's, need a trace of green.
 */
enum {
	TERMINFO_RGB_COLORS = 1 << 24
};

/* Fails unless stdin and stdout are a terminal that we can draw on. */
int terminfo_check(struct error *err);

/*
 * If the terminal shows RGB, by its entry or by COLORTERM: a value for TERMINFO that describes it
 * as before, but with both the palette and RGB, which the usual entries offer only apart. Or NULL.
 */
char *terminfo_with_rgb(void);
