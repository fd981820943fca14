/*
 * The operator's terminal, on stdin and stdout: its modes, its input and its signals. It is put
 * back as it was on closing, on suspending, and on any fatal signal that can be caught.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct canvas;
struct error;
struct event_base;
struct key_event;
struct tty;

struct tty_listener {
	void (*input)(void *context, const struct key_event *event);
	/* It has a new size, or must be drawn again. */
	void (*changed)(void *context);
	/* It has gone, or a signal asks us to end. */
	void (*ended)(void *context);
	void *context;
};

/* Also asks for its default colours, and then its attributes; the answers come as input. */
int tty_open(struct tty **out, struct event_base *base, struct tty_listener listener,
             struct error *err);
/* Accepts NULL. */
void tty_close(struct tty *tty);

/* 0 for none. */
int tty_colors(const struct tty *tty);
bool tty_is_utf8(void);

/* CANVAS comes from painter_begin(). */
void tty_show(struct tty *tty, const struct canvas *canvas);
void tty_repaint(struct tty *tty);
/* Returns when the operator has brought us back. */
void tty_suspend(struct tty *tty);
