/* The supervisor's socket, and how exactly one supervisor comes to listen on it. */
#pragma once

#include <stdbool.h>

struct error;
struct home;

/* The descriptors that a supervisor starts with. It holds the lock for as long as it lives. */
enum {
	ENDPOINT_LISTENER_FD = 3,
	ENDPOINT_LOCK_FD = 4
};

enum endpoint_result {
	ENDPOINT_CONNECTED,
	ENDPOINT_STARTED, /* connected, to a supervisor that this call started */
	ENDPOINT_NONE,    /* none runs, and START was false */
	ENDPOINT_BUSY,    /* one is starting or leaving: try again shortly */
};

/* Gives one of those, or -1. */
int endpoint_connect(int *out_fd, const struct home *home, bool start, struct error *err);

/* For the supervisor, as it leaves. */
void endpoint_remove(const struct home *home);
