/* Puts canvases on the terminal at stdout, through ncurses. */
#pragma once

struct canvas;
struct painter;

/* NULL if ncurses cannot set the terminal up. It follows NO_COLOR. */
struct painter *painter_new(void);
void painter_free(struct painter *painter);

/* 0 for none. */
int painter_colors(const struct painter *painter);
/* What takes the terminal off the alternate screen. */
const char *painter_exit_sequence(void);

/* To raw mode on the alternate screen, and back. */
void painter_enter(void);
void painter_leave(void);

/* The terminal may show anything, at any size: the next canvas is sent whole. */
void painter_forget(struct painter *painter);

/* Makes CANVAS blank and as large as the terminal. */
void painter_begin(struct canvas *canvas);
/* Sends the terminal what differs from the canvas before. */
void painter_paint(struct painter *painter, const struct canvas *canvas);
