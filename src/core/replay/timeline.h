/* What lies along a replay's clock: activity, marks, and the times at which screens change. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "store/recording/mark.h"

struct buffer;
struct error;
struct replay;
struct replay_agent;

/* A mark worth stopping at. It lives until the replay is next refreshed or played. */
struct timeline_mark {
	int64_t time_ms;
	enum mark_kind kind; /* waiting counts as a question, and a bad end as an error */
	const struct mark *mark;
	const struct replay_agent *agent;
};

/* Calls VISIT with each, in order for each agent. */
void timeline_each_mark(const struct replay *replay,
                        void (*visit)(void *context, const struct timeline_mark *mark),
                        void *context);
/* The nearest one after TIME_MS, or with BACK before it. False if there is none. */
bool timeline_next_mark(struct timeline_mark *out, const struct replay *replay, int64_t time_ms,
                        bool back);
/* Appends "checkpoint 3", "question: overwrite it?". */
void timeline_describe(struct buffer *out, const struct mark *mark);

/* Which of SLOTS equal parts of the replay holds TIME_MS, and the last moment in SLOT. */
size_t timeline_slot(const struct replay *replay, int64_t time_ms, size_t slots);
int64_t timeline_slot_end(const struct replay *replay, size_t slot, size_t slots);
/* Adds AGENT's output to BYTES, which has a number for each slot. */
void timeline_activity(int64_t *bytes, size_t slots, const struct replay *replay,
                       const struct replay_agent *agent);

/* About when any agent next writes, starts, ends or is marked after TIME_MS; else the end. */
int64_t timeline_next_event(const struct replay *replay, int64_t time_ms);
/* Exactly when AGENT's screen is next written to after TIME_MS, or with BACK last was before. */
int timeline_step(int64_t *out, const struct replay_agent *agent, int64_t time_ms, bool back,
                  struct error *err);
