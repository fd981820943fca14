/* Connects to the first of several addresses that answers. */
#pragma once

#include "core/net/address.h"

struct dial;
struct event_base;

struct dial_target {
	struct address_list addresses; /* at least one */
	uint16_t port;

	/* Gives a stream socket that does not block, or -1 and errno. NULL: on our own network. */
	int (*open_socket)(void *context, int family);
	void *context;
};

/*
 * DONE comes from the loop, when the dial is already freed. It owns FD; or that is -1, and CODE is
 * an errno.
 */
struct dial *dial_start(struct event_base *base, const struct dial_target *target,
                        void (*done)(void *context, int fd, int code), void *context);
/* Accepts NULL. */
void dial_cancel(struct dial *dial);
