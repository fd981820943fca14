/* Draws one row of a pager's document, which can take several rows of the window. */
#pragma once

#include <stddef.h>

#include "tui/canvas.h"

struct pager;

/* Draws what fits in AREA, and gives the height of the whole. CANVAS may be NULL. */
int row_draw(const struct pager *pager, size_t index, struct canvas *canvas, struct rect area);

/* The columns of the pager's area that are left for a line's text. */
int row_text_width(const struct pager *pager);
