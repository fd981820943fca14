/* The worker's recorder: everything reaches the terminal through it, and the disk soon after. */
#pragma once

#include "core/worker/state.h"
#include "store/recording/mark.h"

struct tape *tape_new(struct worker *worker);
void tape_free(struct tape *tape);

/* Until then output and resizes only reach the terminal, and marks are dropped. */
int tape_open(struct tape *tape, struct error *err);

/* These report their own failures. TEXT and REASON may be NULL. */
void tape_output(struct tape *tape, const void *bytes, size_t len);
void tape_resize(struct tape *tape, int cols, int rows);
void tape_mark(struct tape *tape, enum mark_kind kind, int64_t number, const char *text);
void tape_state(struct tape *tape, const char *state, const char *reason);
void tape_flush(struct tape *tape);
void tape_seal(struct tape *tape);

/* Whether a headless reader is so far behind that the agent must wait for it. */
bool tape_must_wait(const struct tape *tape);

/* MSG_FOLLOW and MSG_PEER_GONE. */
void tape_follow(struct tape *tape, uint32_t peer);
void tape_unfollow(struct tape *tape, uint32_t peer);
