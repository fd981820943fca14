/* The timeline under a replay: the position, the activity, the marks and the hits. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "tui/canvas.h"

struct hits;
struct playhead;
struct replay_agent;

struct scrubber {
	const struct playhead *head;
	const struct hits *hits;

	/* As last drawn. */
	struct rect area;
	struct rect track;
};

/* Takes its rows off the bottom of *AREA. AGENT is the selected one, or NULL. */
void scrubber_draw(struct scrubber *scrubber, struct canvas *canvas, struct rect *area,
                   const struct replay_agent *agent);

/* The time that column X stands for. Beyond the track, that of its nearer end. */
int64_t scrubber_time_at(const struct scrubber *scrubber, int x);
