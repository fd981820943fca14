/* Ending a session, and saying what that did. */
#pragma once

struct error;
struct fields;

/* Quits, and prints the report. Gives what a command's run() would. */
int quit_session(struct error *err);

/* Prints what MSG_BYE had, and gives the exit status. */
int quit_report(const struct fields *bye);
