/* From the agent's release to the seal: setup, command, check, and every way in which they end. */
#pragma once

#include "core/agent/gate.h"
#include "core/worker/state.h"

/* MSG_RELEASE, MSG_INTERRUPT and MSG_HALT. */
void life_release(struct worker *worker);
void life_interrupt(struct worker *worker);
void life_halt(struct worker *worker);

/* Reports ERR and winds up. */
void life_fail(struct worker *worker, enum fault_kind kind, const char *operation,
               const struct error *err);
/* A cap has struck: has the agent stopped. */
void life_limit(struct worker *worker, const char *reason);

void life_checked(struct worker *worker, bool passed);
void life_shell_ended(struct worker *worker);
void life_sandbox_gone(struct worker *worker, const struct error *why);

/* Closes the recording, says the last word, and ends the loop. */
void life_seal(struct worker *worker);
