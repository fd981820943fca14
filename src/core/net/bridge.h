/* A forwarded port: whatever connects to it is joined to one fixed place. */
#pragma once

#include "core/net/dial.h"

enum {
	BRIDGE_CONNECTIONS_MAX = 128
};

struct bridge;

/* Takes over LISTENING_FD. TARGET is copied. */
struct bridge *bridge_new(struct event_base *base, int listening_fd,
                          const struct dial_target *target);
/* Closes its connections too. */
void bridge_free(struct bridge *bridge);
