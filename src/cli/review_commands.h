/* The commands for checkpoints, review and apply. */
#pragma once

#include "cli/command.h"

extern const struct command diff_command;
extern const struct command apply_command;
extern const struct command undo_command;
extern const struct command sync_command;
extern const struct command checkpoints_command;
extern const struct command rollback_command;
extern const struct command fork_command;
extern const struct command gc_command;
