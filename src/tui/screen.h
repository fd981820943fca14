/* An emulator's cells, on a canvas. */
#pragma once

#include <stdbool.h>

#include "tui/canvas.h"

struct term;

/* The first row to show of a screen that has HEIGHT rows of room, so that its last output shows. */
int screen_first_row(const struct term *term, int height);

/* AREA must be blank for both. Draws TERM from its row FIRST, which may be in the history. */
void screen_draw_rows(struct canvas *canvas, struct rect area, const struct term *term, int first);

/* Draws as much of the screen as fits, and if FOCUSED its cursor. */
void screen_draw(struct canvas *canvas, struct rect area, const struct term *term, bool focused);
