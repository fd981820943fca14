/* Colours, brought down to what a terminal has. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/*
 * The number that ncurses knows COLOR (TERM_COLOR_*) by, or the nearest, on a terminal with COLORS
 * of them: -1 for the default.
 */
int color_number(uint32_t color, int colors);

bool color_is_light(uint32_t rgb);
