/* The one way in which a session is ended by force: the console, `paddock quit` and signals. */
#pragma once

#include "core/supervisor/state.h"

/* Sets the shutdown flag and kills every sandbox. Harmless to repeat. */
void quit_begin(struct supervisor *supervisor, const char *cause);

/* Once every agent has ended: removes temporary files. */
void quit_clear_up(struct supervisor *supervisor);

/* Once the store is closed: tells every client what was killed and what was kept. */
void quit_say_bye(struct supervisor *supervisor);

/* Removes what dead processes left: scratch directories, half-built workspaces, cgroups. */
int quit_sweep(const struct home *home, int64_t deadline_ms, struct error *err);
