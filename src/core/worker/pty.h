/* The master side of a pseudo-terminal: its size, and input that waits for the program to read. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct error;
struct event_base;
struct pty;

/* Input beyond this much that the program has not read is refused. */
enum {
	PTY_INPUT_MAX = 4 << 20
};

/* Takes MASTER_FD, which does not block, over. */
struct pty *pty_new(struct event_base *base, int master_fd);
/* Hangs up. Accepts NULL. */
void pty_free(struct pty *pty);

int pty_fd(const struct pty *pty);
void pty_resize(const struct pty *pty, int cols, int rows);

/* Takes all of BYTES or none. Fails with ENOBUFS beyond the cap, and with EIO once it is closed. */
int pty_write(struct pty *pty, const void *bytes, size_t len, struct error *err);
size_t pty_backlog(const struct pty *pty);
