/* An agent that writes a JSON stream instead of using a terminal. Its transcript goes on the tape.
 */
#pragma once

#include "core/worker/state.h"

/* FDS gets the command's 0, 1 and 2, which the caller closes once it has spawned it. */
int stream_open(struct stream **out, int fds[3], struct worker *worker, struct error *err);
/* Accepts NULL. */
void stream_free(struct stream *stream);

/* Reads what is left. Harmless to repeat, and accepts NULL. */
void stream_drain(struct stream *stream);

/* After that: why the agent has failed though it exited with WAIT_STATUS, or NULL. Accepts NULL. */
const char *stream_failure(const struct stream *stream, int wait_status);
