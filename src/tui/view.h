/*
 * A view fills the window between the header and the hint line. Views lie in a stack (ui.h), and
 * the top one gets the keys. Make struct view the first member of your own struct.
 */
#pragma once

#include <stdbool.h>

#include "tui/canvas.h"
#include "tui/keymap.h"
#include "tui/scroll.h"

struct key_event;
struct key_mouse;
struct pen;
struct ui;

struct view {
	const struct view_type *type;
	struct ui *ui; /* set by ui_push() */
};

/* All but KEYS and FREE are optional. A frame is drawn after every key and click. */
struct view_type {
	const struct keymap *keys;
	bool floats; /* a dialog: the view beneath is drawn first */
	bool echoes; /* a key shows only by what comes back for it, and needs no frame */
	bool modal;  /* the keys that work everywhere do not work here */

	/* AREA is blank, and at least UI_MIN_COLS wide and UI_MIN_ROWS - 2 high. */
	void (*draw)(struct view *view, struct canvas *canvas, struct rect area);
	/* The top row, after the program's name. Without it, that of the view beneath stays. */
	void (*header)(struct view *view, struct pen *pen);
	/*
	 * For the lowest view, while another has the top row: may write what cannot wait in place
	 * of the program's name. Gives whether it did.
	 */
	bool (*alert)(struct view *view, struct pen *pen);
	/* May write at the start of the hint line: a mode, a position. */
	void (*status)(struct view *view, struct pen *pen);
	/* May take the area's last row, which messages then leave free. Gives whether it did. */
	bool (*banner)(struct view *view, struct pen *pen);

	/*
	 * An event goes to the first of these that takes it: INPUT, which sees keys, pastes and
	 * the mouse (in canvas cells); KEYS; MOVE, which gets the shared keys for moving and the
	 * wheel; and the keys that work everywhere, such as help.
	 */
	bool (*input)(struct view *view, const struct key_event *event);
	void (*move)(struct view *view, enum motion motion);

	/* Cancels the view's events and jobs, and frees it. */
	void (*free)(struct view *view);
};

/* The place of a press of the left button; NULL for any other EVENT. */
const struct key_mouse *view_click(const struct key_event *event);

/* Takes VIEW off the stack. It is freed once the present callback has returned. */
void view_close(struct view *view);
