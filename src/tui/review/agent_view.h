/* What the views of one agent's work have in common. Make it the first member of the view. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/workspace/workspace.h"
#include "tui/panel.h"
#include "tui/view.h"

struct agent_info;
struct client;

struct agent_view {
	struct view view;
	struct client *client; /* NULL: the view changes nothing */
	int64_t agent_id;
	char *name;
	struct workspace_summary known; /* as of agent_view_catch_up() */
	int64_t watch_until_ms;
	struct job *refresh;                           /* a checkpoint on its way, or NULL */
	void (*refreshed)(struct agent_view *subject); /* optional */
};

/* Fills SUBJECT and pushes its view. */
void agent_view_push(struct agent_view *subject, const struct view_type *type, struct ui *ui,
                     struct client *client, int64_t agent_id, const char *name);
void agent_view_free(struct agent_view *subject);

/* NULL, after saying so, if CLIENT lists no such agent. */
const struct agent_info *agent_view_find(struct ui *ui, const struct client *client,
                                         int64_t agent_id);
/* NULL once it is discarded, and without a client. Valid until the loop runs. */
const struct agent_info *agent_view_agent(const struct agent_view *subject);

/* Takes a checkpoint in the background. */
void agent_view_refresh(struct agent_view *subject);
/* For a job: does that, and tells the supervisor what is left to apply. */
int agent_view_refresh_now(const char *name, struct error *err);

/*
 * Whether there was a checkpoint, an apply or an undo since agent_view_catch_up(). Ask while
 * drawing: it sees to it that frames follow while the agent works, and a little longer.
 */
bool agent_view_has_news(struct agent_view *subject);
void agent_view_catch_up(struct agent_view *subject);

/* Its name and what the view is SHOWING, and at the right end its check and state. */
void agent_view_header(const struct agent_view *subject, const char *showing, struct pen *pen);

/* Closes its view for the one that TAB names. */
void agent_view_switch(struct agent_view *subject, enum panel_tab tab);
