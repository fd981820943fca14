/* What the views of one agent's work have in common. Make it the first member of the view. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/workspace/workspace.h"
#include "tui/panel.h"
#include "tui/view.h"

struct agent_info;
struct client;

struct subject {
	struct view view;
	struct client *client; /* NULL: the view changes nothing */
	int64_t agent_id;
	char *name;
	struct workspace_summary known;             /* as of subject_catch_up() */
	struct job *refresh;                        /* a checkpoint on its way, or NULL */
	void (*refreshed)(struct subject *subject); /* optional */
};

/* Fills SUBJECT and pushes its view. */
void subject_push(struct subject *subject, const struct view_type *type, struct ui *ui,
                  struct client *client, int64_t agent_id, const char *name);
void subject_free(struct subject *subject);

/* NULL, after saying so, if CLIENT lists no such agent. */
const struct agent_info *subject_find(struct ui *ui, const struct client *client, int64_t agent_id);
/* NULL once it is discarded, and without a client. Valid until the loop runs. */
const struct agent_info *subject_agent(const struct subject *subject);

/* Takes a checkpoint in the background. */
void subject_refresh(struct subject *subject);
/* For a job: does that, and tells the supervisor what is left to apply. */
int subject_refresh_now(const char *name, struct error *err);

/*
 * Whether there was a checkpoint, an apply or an undo since subject_catch_up(). Ask while drawing:
 * it sees to it that frames follow while the agent runs.
 */
bool subject_has_news(const struct subject *subject);
void subject_catch_up(struct subject *subject);

/* Its name, and at the right end its check and state. */
void subject_header(const struct subject *subject, struct pen *pen);

/* Closes its view for the one that TAB names. */
void subject_switch(struct subject *subject, enum panel_tab tab);
