/* The programs that a sandbox was asked to run, and how far each has come by the shim's account. */
#pragma once

#include <stdbool.h>

#include "core/sandbox/sandbox.h"

struct wire_fds;
struct wire_packet;

enum guest_stage {
	GUEST_AWAITS_TERMINAL,
	GUEST_AWAITS_START,
	GUEST_RUNNING,
};

struct guest {
	int id;
	enum guest_stage stage;
	char *name;
	char *dir;
	int64_t asked_ns;
	struct sandbox_program_events events;
};

/* All zeroes is empty. */
struct guests {
	struct guest *entries[SANDBOX_PROGRAMS_MAX];
	int last_id;
};

/* Gives the program's id, or -1 if too many run. */
int guests_add(struct guests *guests, const struct sandbox_program *program,
               const struct sandbox_program_events *events, struct error *err);
void guests_remove(struct guests *guests, int id);

/*
 * Passes the shim's news on to the program's callbacks, taking from FDS what they get. False if it
 * is not what an honest shim could say now.
 */
bool guests_deliver(struct guests *guests, const struct wire_packet *news, struct wire_fds *fds);

void guests_free(struct guests *guests);
