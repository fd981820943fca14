/*
 * The screens in sight: mirrors of running agents' terminals, and the last screens of ended ones.
 * A worker sends its next frame only once the one before was drawn, so a flood costs us no more
 * than any other frame.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct agent_info;
struct buffer;
struct client;
struct error;
struct message;
struct screens;
struct term;
struct ui;

struct screens *screens_new(struct ui *ui, struct client *client);
void screens_free(struct screens *screens);

/* While drawing: AGENT's screen, or NULL until it has come. FIT makes it COLS by ROWS. */
const struct term *screens_show(struct screens *screens, const struct agent_info *agent, int cols,
                                int rows, bool fit);
/* After drawing: stops watching those that were not shown. */
void screens_end_frame(struct screens *screens);

/* The operator is at this console: screens that another has resized are fitted to it again. */
void screens_reclaim(struct screens *screens);

/* NULL if it is not at hand. */
const struct term *screens_find(const struct screens *screens, int64_t agent_id);

void screens_take_frame(struct screens *screens, const struct message *frame);

/* For a job: appends AGENT's saved term. AGENT may be NULL. */
int screens_save(struct buffer *out, const struct screens *screens, const struct agent_info *agent,
                 int history_rows, struct error *err);
