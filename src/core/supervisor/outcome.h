/* How a run is recorded: from the command's status, the flags, and what the gate makes of errors.
 */
#pragma once

#include "core/supervisor/state.h"

/* Puts ERR through the gate, and acts on the verdict. */
void outcome_judge(struct agent *agent, const char *operation, enum fault_kind kind,
                   const struct error *err);
/* For a call of ours that found the sandbox gone. Why it went is for its worker to say. */
void outcome_judge_late(struct agent *agent, const char *operation, const struct error *err);

/* The command ended with the wait STATUS. FAILURE, if not NULL, fails it even after exit 0. */
void outcome_exited(struct agent *agent, int status, int64_t time_ns, const char *failure);

/* The worker ended with the wait STATUS before it had sealed. */
void outcome_worker_died(struct agent *agent, int status);

/* Once its processes are gone. The reason is the caller's to free. */
struct outcome outcome_conclude(struct agent *agent);
