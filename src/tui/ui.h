/* The full-screen interface: the terminal, a stack of views, and when to draw them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "tui/theme.h"

struct config;
struct error;
struct event_base;
struct home;
struct ui;
struct view;

/* In a smaller window no view is drawn. */
enum {
	UI_MIN_COLS = 40,
	UI_MIN_ROWS = 8,
};

/* Takes over the terminal on stdin and stdout. The arguments must outlive *OUT. */
int ui_open(struct ui **out, struct event_base *base, const struct home *home,
            const struct config *config, struct error *err);
/* Runs until the last view closes, ui_stop() is called, or the terminal or a signal ends it. */
void ui_run(struct ui *ui);
void ui_stop(struct ui *ui);
/* Frees the views and restores the terminal. Accepts NULL. */
void ui_close(struct ui *ui);

struct event_base *ui_base(const struct ui *ui);
const struct home *ui_home(const struct ui *ui);
const struct config *ui_config(const struct ui *ui);

/* Takes VIEW over, and shows it. */
void ui_push(struct ui *ui, struct view *view);
struct view *ui_top(const struct ui *ui);

/* Asks for a frame, after something other than input changed. Cheap; frames are rationed. */
void ui_redraw(struct ui *ui);
/* For what moves: ask while drawing, each time. The earliest request wins. */
void ui_redraw_in(struct ui *ui, int64_t delay_ms);

/* Shows a message above the hint line, until the next key. ROLE_BAD for an error. */
void ui_say(struct ui *ui, enum role role, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* Puts what the operator chose on the terminal's clipboard, and says so. */
void ui_copy(struct ui *ui, const char *text, size_t len);
/* Rings the bell, and sends a desktop notification through terminals that have them. */
void ui_notify(struct ui *ui, const char *text);
