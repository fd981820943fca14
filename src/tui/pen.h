/*
 * Writes along one row of a canvas. Any bytes are safe to give it: controls, direction overrides
 * and invalid UTF-8 are drawn as '?'. Text that does not fit ends in an ellipsis.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "tui/canvas.h"
#include "tui/theme.h"

struct pen {
	struct canvas *canvas;
	int x, y;          /* the next cell */
	int end;           /* the first column that is not ours */
	struct style base; /* lies under every role */
};

/* On row number ROW of AREA. Outside AREA it has no room. */
struct pen pen_at(struct canvas *canvas, struct rect area, int row);
int pen_room(const struct pen *pen);

/* Blanks the rest of the row in ROLE, and makes that the base of what follows. Does not move. */
void pen_fill(struct pen *pen, enum role role);

void pen_text(struct pen *pen, enum role role, const char *text);
void pen_bytes(struct pen *pen, enum role role, const char *bytes, size_t len);
void pen_printf(struct pen *pen, enum role role, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
void pen_glyph(struct pen *pen, enum role role, enum glyph glyph);
void pen_repeat(struct pen *pen, enum role role, enum glyph glyph, int count);
void pen_space(struct pen *pen, int count);
/* A dot with a space on either side. */
void pen_dot(struct pen *pen);
/* For a title that ends in a space: adds a dot, TEXT and a space, or nothing unless all fit. */
void pen_fact(struct pen *pen, enum role role, const char *text);
/* The first column of a list's row: the pointer if it is SELECTED. */
void pen_pointer(struct pen *pen, bool selected);

/* A pen for the next WIDTH columns, which PEN steps over: a table's column. */
struct pen pen_column(struct pen *pen, int width);
/* A pen for the last WIDTH columns, which PEN gives up. */
struct pen pen_column_right(struct pen *pen, int width);
/* Writes TEXT in the next WIDTH columns, of which the last stays blank. */
void pen_cell(struct pen *pen, int width, enum role role, const char *text);
/* Writes TEXT flush right, and gives up those columns. */
void pen_right(struct pen *pen, enum role role, const char *text);

/* The columns that a pen takes for these bytes. */
int pen_width(const char *bytes, size_t len);

/* Writes TEXT in AREA, breaking lines at spaces. Gives the rows it needs; CANVAS may be NULL. */
int pen_wrap(struct canvas *canvas, struct rect area, enum role role, const char *text);
