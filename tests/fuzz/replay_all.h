/* What the fuzzers of recordings and casts do with a file: all that an operator could. */
#pragma once

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "base/fd.h"
#include "core/replay/export.h"
#include "core/replay/hits.h"
#include "core/replay/needle.h"
#include "core/replay/player.h"
#include "core/replay/replay.h"
#include "core/replay/search.h"
#include "core/replay/timeline.h"
#include "core/term/term.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool condition)
{
	if (!condition)
		abort();
}

static inline void play_all(const struct replay *replay)
{
	struct replay_agent *agent = &replay->agents[0];
	struct error err;
	int64_t activity[16] = { 0 };
	timeline_activity(activity, COUNT_OF(activity), replay, agent);
	for (int64_t part = 4; part >= 0; part -= 2) {
		int64_t time_ms = replay->duration_ms * part / 4;
		const struct term *term;
		require(replay_show(agent, time_ms));
		require(replay_screen(&term, agent, time_ms, &err) == 0 && term);
		require(timeline_next_event(replay, time_ms) >= time_ms);
		require(timeline_step(&time_ms, agent, time_ms, part > 0, &err) == 0);
	}
}

/* The file is BYTES, and then zeroes up to PADDED_LEN. False if it is refused. */
static inline bool replay_all(const void *bytes, size_t len, size_t padded_len)
{
	AUTO_FD int fd = memfd_create("input", MFD_CLOEXEC);
	require(fd_write_all(fd, bytes, len) == 0 && ftruncate(fd, (off_t)padded_len) == 0);
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);
	AUTO_REPLAY struct replay *replay = NULL;
	struct error err;
	if (replay_open(&replay, NULL, &(struct replay_target){ .path = path }, &err) < 0)
		return false;
	play_all(replay);

	AUTO_HITS struct hits hits = { 10 };
	struct needle needle;
	require(needle_init(&needle, "a b", &err) == 0);
	require(search_replay(&hits, replay, &needle, &err) == 0);

	FILE *sink = fopen("/dev/null", "we");
	require(export_text(sink, &replay->agents[0], &err) == 0);
	export_cast(sink, &replay->agents[0], &err);
	fclose(sink);

	AUTO_TERM struct term *last = NULL;
	player_final_screen(&last, path, 100, &err);
	return true;
}
