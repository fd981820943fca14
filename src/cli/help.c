#include "cli/help.h"

#include <stdio.h>
#include <string.h>

#include "cli/commands.h"

enum {
	INDENT = 2,
	LEFT_COLUMNS = 24,
	LINE_COLUMNS = 79
};

static void print_entry(const char *name, const char *value, const char *text)
{
	const int margin = INDENT + LEFT_COLUMNS;
	int column = printf("%*s%s%s%s", INDENT, "", name, value ? " " : "", value ? value : "");

	for (bool first = true; *text; first = false) {
		const int len = (int)strcspn(text, " ");

		if (first ? column >= margin - 1 : column + 1 + len > LINE_COLUMNS) {
			putchar('\n');
			column = 0;
		}
		column += printf("%*s%.*s", column < margin ? margin - column : 1, "", len, text);
		text += len + (text[len] == ' ');
	}
	putchar('\n');
}

static void print_commands(const char *title, const struct command *const *commands, bool whole)
{
	printf("\n%s:\n", title);
	for (; *commands; commands++) {
		const struct command *command = *commands;
		const bool fits =
			command->operands &&
			strlen(command->name) + strlen(command->operands) < LEFT_COLUMNS - 2;

		print_entry(command->name, fits || whole ? command->operands : NULL,
		            command->summary);
	}
}

void help_print_overview(void)
{
	puts("paddock runs many coding agents at once, each in a sandbox on its own copy of\n"
	     "your code.\n\n"
	     "usage: paddock            open the console, or return to it\n"
	     "       paddock COMMAND [--help]\n"
	     "       paddock --version");
	for (const struct command_group *group = command_groups; group->title; group++)
		print_commands(group->title, group->commands, false);
}

void help_print_command(const struct command *parent, const struct command *command)
{
	const char *operands = command->operands      ? command->operands
	                       : command->subcommands ? "COMMAND"
	                                              : NULL;

	printf("usage: paddock %s%s%s%s%s%s\n\n", parent ? parent->name : "", parent ? " " : "",
	       command->name, command->options ? " [OPTIONS]" : "", operands ? " " : "",
	       operands ? operands : "");
	printf("%c%s.\n", command->summary[0] - 'a' + 'A', command->summary + 1);
	if (command->details)
		printf("\n%s%s", command->details,
		       strrchr(command->details, '\0')[-1] == '\n' ? "" : "\n");
	if (command->subcommands)
		print_commands("Commands", command->subcommands, true);
	if (command->options)
		puts("\nOptions:");
	for (const struct option_spec *option = command->options; option && option->name;
	     option++) {
		AUTO_FREE char *flag = xasprintf("--%s", option->name);

		print_entry(flag, option->value, option->help);
	}
}
