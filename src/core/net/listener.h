/* Accepts connections up to a cap. Those beyond it wait in the kernel's queue. */
#pragma once

#include "core/net/address.h"

struct event_base;
struct listener;

/* Makes the socket FD listen. A *PORT of 0 is chosen and set. Fails with -1 and errno. */
int listener_bind(int fd, const struct address *address, uint16_t *port);

/* Takes over FD, which listens. ON_ACCEPT owns the socket that it gets, which does not block. */
struct listener *listener_new(struct event_base *base, int fd, size_t open_max,
                              void (*on_accept)(void *context, int fd), void *context);
/* Tells it that one of its connections has closed. */
void listener_release(struct listener *listener);
void listener_free(struct listener *listener);
