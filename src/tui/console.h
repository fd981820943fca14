/* The console: every agent's state and screen, live. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct error;
struct home;

/* Fails, saying why, unless stdin and stdout are a terminal that the console can draw on. */
int console_check(struct error *err);

struct console_options {
	int64_t agent_id;   /* to select at first; 0 for any */
	bool grid;          /* begin with the grid */
	const char *notice; /* shown until the first key; or NULL */
};

/* How it ended. */
enum console_end {
	CONSOLE_DETACHED, /* agents may be running */
	CONSOLE_QUIT,     /* the operator asked to quit: the caller does it, as `paddock quit` */
	CONSOLE_ENDED,    /* another command ended the session */
};

/* Connects, starting a supervisor if need be. The terminal is restored when it returns. */
int console_run(enum console_end *end, const struct home *home,
                const struct console_options *options, struct error *err);
