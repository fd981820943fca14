/* An agent has ended only when its last process is gone and its debris is removed. */
#pragma once

#include "core/supervisor/state.h"

/* On SIGCHLD. The supervisor is a subreaper, so what a dead worker leaves comes to it. */
void reaper_collect(struct supervisor *supervisor);

/* Kills those that remove debris, which may take minutes. A quit sweeps for itself. */
void reaper_stop_sweepers(const struct supervisor *supervisor);

/* Ends AGENT now, though processes remain that SIGKILL does not end. */
void reaper_abandon(struct agent *agent);
