/* The modes that programs set, reset and ask about. */
#pragma once

#include <stdbool.h>

struct term;

/* The values that DECRQM reports. */
enum vt_mode_state {
	VT_MODE_UNKNOWN,
	VT_MODE_SET,
	VT_MODE_RESET,
};

/* DEC's modes are those written with '?'. */
void vt_mode_set(struct term *term, bool dec, int number, bool set);
enum vt_mode_state vt_mode_get(struct term *term, bool dec, int number);

/* The kitty keyboard protocol's CSI > u, CSI < u and CSI = u. */
void vt_kitty_push(struct term *term, int flags);
void vt_kitty_pop(struct term *term, int count);
void vt_kitty_change(struct term *term, int flags, int how);
