#include "cli/quit.h"

#include <signal.h>
#include <stdio.h>

#include "cli/commands.h"
#include "cli/print.h"
#include "core/client/client.h"

int quit_report(const struct fields *bye)
{
	AUTO_STRLIST struct strlist lines = { 0 };
	AUTO_STRLIST struct strlist errors = { 0 };

	strlist_split(&lines, fields_get(bye, "text", "No agent was running."), '\n');
	for (size_t i = 0; i < lines.count; i++)
		print_line("%s", lines.items[i]);
	fields_get_list(&errors, bye, "error");
	for (size_t i = 0; i < errors.count; i++)
		print_note("%s", errors.items[i]);
	return errors.count ? EXIT_FAILURE : 0;
}

int quit_session(struct error *err)
{
	AUTO_FIELDS struct fields bye = { 0 };

	/* An impatient Ctrl-C must not come between asking and hearing that all is gone. */
	signal(SIGINT, SIG_IGN);
	return client_quit(&bye, err) < 0 ? -1 : quit_report(&bye);
}

static int quit(UNUSED const struct args *args, struct error *err)
{
	return quit_session(err);
}

const struct command quit_command = {
	.name = "quit",
	.summary = "kill every sandbox and end the session",
	.details = "Never asks, and returns once the processes are gone. Work and recordings are "
		   "kept.",
	.run = quit,
};
