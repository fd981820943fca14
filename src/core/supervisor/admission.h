/* Turning a client's request into queued agents. Nothing is admitted after the shutdown flag. */
#pragma once

#include "core/supervisor/state.h"

/* MSG_START: admits all of its agents or none, and adds their ids to REPLY. */
int admission_start(struct fields *reply, struct peer *peer, const struct fields *request,
                    struct error *err);

/* MSG_RESUME. */
int admission_resume(struct peer *peer, struct agent *agent, const struct fields *request,
                     struct error *err);

/* MSG_VISIT, for an agent without a worker: starts one that only opens its sandbox. */
int admission_visit(struct peer *peer, struct agent *agent, const struct fields *request,
                    struct error *err);
