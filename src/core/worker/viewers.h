/* The consoles that show this agent. A stalled one costs frames, never bytes or the agent's time.
 */
#pragma once

#include "core/worker/state.h"

struct viewers *viewers_new(struct worker *worker);
void viewers_free(struct viewers *viewers);

/* Takes MSG_WATCH, _UNWATCH, _FRAME_ACK, _RESIZE, _SNAPSHOT, _AUDIENCE and _PEER_GONE. */
void viewers_handle(struct viewers *viewers, const struct message *message);

/* The terminal has changed: sends frames now or shortly. */
void viewers_changed(struct viewers *viewers);
/* A key went in, so the next change is not held back. */
void viewers_expect_echo(struct viewers *viewers);
