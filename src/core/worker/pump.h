/* The agent's terminal: moves its output into the tape, and input and answers the other way. */
#pragma once

#include "core/worker/state.h"

struct pump *pump_new(struct worker *worker);
void pump_free(struct pump *pump);

/* Takes MASTER_FD over, in place of the terminal before it. */
void pump_attach(struct pump *pump, int master_fd);
/* Reads what is left, and lets the terminal go. */
void pump_drain(struct pump *pump);

/* -1 while there is none. */
int pump_fd(const struct pump *pump);

/* Fails while there is no terminal, and as pty_write() does. */
int pump_write(struct pump *pump, const void *bytes, size_t len, struct error *err);
/* How much the agent has written so far. */
uint64_t pump_output_bytes(const struct pump *pump);
bool pump_has_unread_input(const struct pump *pump);

void pump_resize(struct pump *pump, int cols, int rows);

/* Whether output is pouring in faster than anyone could read it. */
bool pump_is_flooded(const struct pump *pump);
