/*
 * Carries bytes both ways between two sockets as they come. It holds at most one read for each
 * direction, and nothing while both keep up. An end passes as an end, and a reset as a reset.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct buffer;
struct event_base;
struct relay;

/* One of the two sockets. */
struct relay_end {
	int fd;                     /* borrowed until the relay is freed; it must not block */
	const struct buffer *first; /* written to it before all else; may be NULL */

	/*
	 * If set, adds to OUT what is to be passed on of the bytes read from FD. LEN is 0 at their
	 * end. False breaks the connection.
	 */
	bool (*filter)(void *context, struct buffer *out, const char *bytes, size_t len);

	bool paused; /* it is not read until relay_resume() */
};

/* ON_DONE comes from the loop, and is to free the relay and close the sockets. */
struct relay *relay_new(struct event_base *base, const struct relay_end ends[2],
                        void (*on_done)(void *context), void *context);
/* Passes BYTES on as if the paused end had sent them, and reads that from now on. */
void relay_resume(struct relay *relay, const struct buffer *bytes);
/* Accepts NULL. */
void relay_free(struct relay *relay);
