/* The commands that look back: sessions, replay, search and export. */
#pragma once

#include "cli/command.h"

struct replay;

extern const struct command sessions_command;
extern const struct command replay_command;
extern const struct command search_command;
extern const struct command export_command;

/* Says on stderr what REPLAY is known to lack. */
void replay_print_gaps(const struct replay *replay);
