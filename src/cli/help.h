/* --help, from the tables that also parse the command line. */
#pragma once

#include "cli/command.h"

void help_print_overview(void);

/* PARENT is NULL unless COMMAND is a subcommand. */
void help_print_command(const struct command *parent, const struct command *command);
