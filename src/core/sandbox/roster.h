/* The programs that a sandbox was asked to run, and how far each has come by the shim's account. */
#pragma once

#include <stdbool.h>

#include "core/sandbox/sandbox.h"

struct wire_fds;
struct wire_packet;

enum roster_stage {
	ROSTER_AWAITS_TERMINAL,
	ROSTER_AWAITS_START,
	ROSTER_RUNNING,
};

struct roster_entry {
	int id;
	enum roster_stage stage;
	char *name;
	char *dir;
	int64_t asked_ns;
	struct sandbox_program_events events;
};

/* All zeroes is empty. */
struct roster {
	struct roster_entry *entries[SANDBOX_PROGRAMS_MAX];
	int last_id;
};

/* Gives the program's id, or -1 if too many run. */
int roster_add(struct roster *roster, const struct sandbox_program *program,
               const struct sandbox_program_events *events, struct error *err);
void roster_remove(struct roster *roster, int id);

/*
 * Passes the shim's news on to the program's callbacks, taking from FDS what they get. False if it
 * is not what an honest shim could say now.
 */
bool roster_deliver(struct roster *roster, const struct wire_packet *news, struct wire_fds *fds);

void roster_free(struct roster *roster);
