/* The COMMANDS section of paddock(1), from the tables that also parse the command line. */
#pragma once

/* Prints it in the man macros. The build puts it into man/paddock.1.in. */
void manual_print_commands(void);
