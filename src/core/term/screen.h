/* Operations on the screen as a whole: the cursor, scrolling, erasing and the two pages. */
#pragma once

#include "core/term/state.h"

struct vt_row **vt_rows_new(int cols, int count);
void vt_rows_free(struct vt_row **rows, int count);

/* Y counts from the top of the scroll region in origin mode. Both are clamped. */
void vt_move_to(struct term *term, int x, int y);
/* Down, or up if COUNT is negative, stopping at a margin of the scroll region. */
void vt_move_rows(struct term *term, int count);
/* To the next tab stop COUNT times; back if it is negative. */
void vt_move_tabs(struct term *term, int count);
void vt_set_tab(struct term *term, int x, bool set);
void vt_save_cursor(struct term *term);
void vt_restore_cursor(struct term *term);

/* These scroll when the cursor is at a margin. */
void vt_line_feed(struct term *term);
void vt_reverse_line_feed(struct term *term);

/* Scrolls the region up. Rows that leave the top of the main screen go to the history. */
void vt_scroll_up(struct term *term, int count);
/* Opens or closes COUNT rows at Y, within the scroll region. */
void vt_insert_rows(struct term *term, int y, int count);
void vt_delete_rows(struct term *term, int y, int count);

/* Erases from row FROM to before row TO. */
void vt_erase_rows(struct term *term, int from, int to);
/* Erases all rows. The main screen's go to the history first. */
void vt_erase_screen(struct term *term);
void vt_erase_history(struct term *term);

/* Shows ROW to the callback of term_on_line(), if there is one. */
void vt_report_line(struct term *term, const struct vt_row *row, bool scrollback);
/* Adds ROW to the history. */
void vt_keep_line(struct term *term, const struct vt_row *row);

/* The alternate screen always starts blank. */
void vt_use_alternate(struct term *term, bool alternate);

/* DECSTR, and RIS, which includes it. */
void vt_reset_soft(struct term *term);
void vt_reset(struct term *term);
