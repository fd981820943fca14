/* The commands that act on one agent: wait, screen, send, stop and discard. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/print.h"
#include "cli/subject.h"
#include "core/client/client.h"
#include "core/client/control.h"
#include "core/home.h"
#include "core/protocol/loop.h"
#include "core/term/term.h"

enum {
	ANY_END = -1,
	TEXT_BYTES_MAX = 1 << 20
};

struct vigil {
	int64_t agent;
	int wanted; /* a state, or ANY_END */
	bool reached;
	bool timed_out;
};

static void note_state(struct vigil *vigil, enum agent_state state)
{
	vigil->reached |=
		vigil->wanted == ANY_END ? agent_state_is_end(state) : vigil->wanted == (int)state;
}

/* Each message is looked at, since a state may pass within one turn of the loop. */
static void on_news(void *context, const struct message *message)
{
	struct vigil *vigil = context;
	enum agent_state state;

	if (message->type == MSG_AGENT && message->agent == vigil->agent &&
	    agent_state_parse(&state, fields_get(&message->body, "state", NULL)))
		note_state(vigil, state);
}

static void on_timeout(LOOP_CALLBACK(context))
{
	((struct vigil *)context)->timed_out = true;
}

static int keep_vigil(struct vigil *vigil, struct client *client, const char *name,
                      struct error *err)
{
	if (client_list(client, CLIENT_FOLLOW, err) < 0)
		return -1;
	while (!vigil->reached) {
		const struct agent_info *agent =
			agent_list_find(client_agents(client), vigil->agent);

		if (!agent)
			return error_set(err, "%s was discarded", name);
		if (agent_state_is_end(agent->state))
			return error_set(err, "%s will not be %s: it has ended as %s%s%s", name,
			                 agent_state_names[vigil->wanted],
			                 agent_state_names[agent->state], agent->reason ? ": " : "",
			                 agent->reason ? agent->reason : "");
		if (vigil->timed_out)
			return error_set(err, "timed out: %s is still %s", name,
			                 agent_state_names[agent->state]);
		if (client_step(client, err) < 0)
			return -1;
	}
	return 0;
}

static int wait_for_state(const struct args *args, struct error *err)
{
	AUTO_SUBJECT struct subject subject = { 0 };
	struct vigil vigil = { .wanted = ANY_END };
	int64_t timeout_ms = -1;

	if (args_get_choice(&vigil.wanted, args, "state", agent_state_names, err) < 0 ||
	    args_get_duration(&timeout_ms, args, "timeout", err) < 0)
		return -EXIT_USAGE;
	if (subject_open(&subject, args, err) < 0)
		return -1;

	CLEANUP(loop_drop)
	struct event *timer = loop_timer(client_loop(subject.client), on_timeout, &vigil);

	if (timeout_ms >= 0)
		loop_arm(timer, timeout_ms);
	vigil.agent = subject.agent.id;
	note_state(&vigil, subject.agent.state);
	client_listen(subject.client,
	              &(struct client_handlers){ .on_message = on_news, .context = &vigil });
	return keep_vigil(&vigil, subject.client, subject.agent.name, err);
}

const struct command wait_command = {
	.name = "wait",
	.operands = "NAME",
	.summary = "wait until an agent ends, or reaches a state",
	.details = "Exits 0 once it has, and 1 on a timeout or if it ends in another state.",
	.options =
		(const struct option_spec[]){
			{ "state", "STATE",
	                  "queued, starting, working, waiting, idle, done, failed, stopped, "
	                  "interrupted or crashed" },
			{ "timeout", "DURATION", "give up after this long" },
			{ 0 },
		},
	.min_operands = 1,
	.max_operands = 1,
	.run = wait_for_state,
};

static int read_check_output(struct buffer *out, const struct subject *subject, struct error *err)
{
	AUTO_FREE char *path = home_check_output(client_home(subject->client), subject->agent.id);

	if (file_read(out, AT_FDCWD, path, TEXT_BYTES_MAX, err) == 0)
		return 0;
	return err->code == ENOENT
	               ? error_set(err, "no check of %s has finished", subject->agent.name)
	               : -1;
}

static int read_screen(struct buffer *out, const struct subject *subject, bool with_history,
                       struct error *err)
{
	AUTO_TERM struct term *term = NULL;

	if (control_screen(&term, subject->client, &subject->agent,
	                   with_history ? TERM_HISTORY_ROWS : 0, err) < 0)
		return -1;
	for (int y = with_history ? -term_history_rows(term) : 0; y < 0; y++) {
		term_row_text(term, y, out);
		buffer_add_byte(out, '\n');
	}
	term_screen_text(term, out);
	return 0;
}

static int screen(const struct args *args, struct error *err)
{
	AUTO_SUBJECT struct subject subject = { 0 };
	AUTO_BUFFER struct buffer text = { 0 };

	if (subject_open(&subject, args, err) < 0 ||
	    (args_has(args, "check")
	             ? read_check_output(&text, &subject, err)
	             : read_screen(&text, &subject, args_has(args, "history"), err)) < 0)
		return -1;
	fputs(buffer_text(&text), stdout);
	return 0;
}

const struct command screen_command = {
	.name = "screen",
	.operands = "NAME",
	.summary = "print an agent's screen as plain text",
	.options =
		(const struct option_spec[]){
			{ "history", NULL, "begin with its scrollback" },
			{ "check", NULL, "print the output of its latest --check instead" },
			{ 0 },
		},
	.min_operands = 1,
	.max_operands = 1,
	.run = screen,
};

static int send_text(const struct args *args, struct error *err)
{
	AUTO_SUBJECT struct subject subject = { 0 };
	AUTO_BUFFER struct buffer text = { 0 };

	if (strcmp(args->operands.items[1], "-") != 0)
		buffer_add_text(&text, args->operands.items[1]);
	else if (fd_read_all(&text, STDIN_FILENO, TEXT_BYTES_MAX) < 0)
		return error_sys(err, "cannot read a text of up to %s from stdin",
		                 units_size(TEXT_BYTES_MAX).text);
	else if (strlen(buffer_text(&text)) != text.len)
		return error_set(err, "cannot send that: it holds a NUL byte, so it is not text");
	else if (text_ends_with(buffer_text(&text), "\n"))
		buffer_truncate(&text, text.len - 1);
	if (subject_open(&subject, args, err) < 0)
		return -1;
	return control_send(subject.client, subject.agent.id, buffer_text(&text), err);
}

const struct command send_command = {
	.name = "send",
	.operands = "NAME TEXT",
	.summary = "paste a text into an agent, and press Enter",
	.details = "A TEXT of - is read from stdin. Put -- before one that starts with a dash.",
	.min_operands = 2,
	.max_operands = 2,
	.run = send_text,
};

static int stop(const struct args *args, struct error *err)
{
	AUTO_SUBJECT struct subject subject = { 0 };

	if (subject_open(&subject, args, err) < 0)
		return -1;
	progress_step(&print_progress, "stopping %s", subject.agent.name);
	return control_stop(subject.client, subject.agent.id, args_has(args, "force"), err);
}

const struct command stop_command = {
	.name = "stop",
	.operands = "NAME",
	.summary = "interrupt an agent, and kill it if it does not end",
	.details = "Returns once it has ended. Its work is kept, and it can be resumed.",
	.options = (const struct option_spec[]){ { "force", NULL, "kill it at once" }, { 0 } },
	.min_operands = 1,
	.max_operands = 1,
	.run = stop,
};

static int ask_to_drop(const char *name, const char *what, struct error *err)
{
	if (!print_is_interactive())
		return error_set(err, "cannot discard %s: it %s; to drop that, add --force", name,
		                 what);
	if (!print_confirm("%s %s. Discard it for good?", name, what))
		return error_set(err, "%s is kept", name);
	return 0;
}

/* Gives 1 if the operator has agreed to lose work, and 0 if there is none to lose. */
static int guard_work(struct subject *subject, struct error *err)
{
	const struct agent_info *agent = &subject->agent;

	if (control_refresh(subject->client, &subject->agent, err) < 0)
		return error_wrap(
			err,
			"cannot tell whether %s has unapplied work, so only --force discards it",
			agent->name);
	if (!agent->unapplied)
		return 0;

	AUTO_FREE char *what =
		xasprintf("has unapplied work (%" PRId64 " file%s, +%" PRId64 " -%" PRId64 ")",
	                  agent->files, text_plural(agent->files), agent->added, agent->removed);

	return ask_to_drop(agent->name, what, err) < 0 ? -1 : 1;
}

static int discard(const struct args *args, struct error *err)
{
	AUTO_SUBJECT struct subject subject = { 0 };

	if (subject_open(&subject, args, err) < 0)
		return -1;

	const int agreed = args_has(args, "force") ? 1 : guard_work(&subject, err);

	if (agreed < 0)
		return -1;
	/* It may write up to the moment at which it is killed, so look once more after that. */
	if (!agreed && subject.agent.stale &&
	    (control_stop(subject.client, subject.agent.id, true, err) < 0 ||
	     control_find(&subject.agent, subject.client, args->operands.items[0], err) < 0 ||
	     guard_work(&subject, err) < 0))
		return -1;
	progress_step(&print_progress, "discarding %s", subject.agent.name);
	return control_discard(subject.client, &subject.agent, err);
}

const struct command discard_command = {
	.name = "discard",
	.operands = "NAME",
	.summary = "stop an agent and delete its workspaces",
	.details = "Asks before it drops unapplied work. The agent's recordings stay.",
	.options =
		(const struct option_spec[]){
			{ "force", NULL, "drop unapplied work without asking" }, { 0 } },
	.min_operands = 1,
	.max_operands = 1,
	.run = discard,
};
