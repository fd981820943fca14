/* Writes one agent's recordings for other programs, with its secrets masked. */
#pragma once

#include <stdio.h>

struct error;
struct replay_agent;

/* These add to AGENT's recordings the damage that they meet. */

/* Asciicast version 2. */
int export_cast(FILE *out, const struct replay_agent *agent, struct error *err);

/* Each line as it left the screen, and then the last screen. Wrapped lines are joined. */
int export_text(FILE *out, const struct replay_agent *agent, struct error *err);
