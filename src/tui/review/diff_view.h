/* The diff view's state, for the files that make it up and for the timeline. */
#pragma once

#include "tui/review/agent_view.h"
#include "tui/review/file_list.h"
#include "tui/review/pager.h"

/* Which changes, up to the view's checkpoint. */
enum scope {
	SCOPE_ALL,
	SCOPE_UNSEEN,
	SCOPE_UNAPPLIED,
	SCOPE_STEP,
};

struct diff_view {
	struct agent_view subject;
	int to; /* a checkpoint, or DIFF_LATEST to follow the agent */
	enum scope scope;
	int seen; /* what the operator had looked at when the view opened */
	struct pager pager;
	struct file_list list;
	struct rect panel; /* the pager's */
	bool list_focused;
	bool zoomed;

	bool stale;        /* what is shown must be loaded again */
	bool behind;       /* there is something newer, which waits for the operator to ask */
	bool wants_apply;  /* as soon as everything is loaded */
	bool only_applies; /* it closes with the dialog */

	/* The comment being written, and kept until the agent has it. */
	char *draft;
	char *place; /* "/src/a.c, line 3" */
	size_t comment_row;
	int comment_checkpoint;
	bool sending;
};

/* "all changes" */
const char *scope_name(enum scope scope);

/* SCOPE is SCOPE_ALL or SCOPE_STEP. */
void diff_view_open_at(const struct agent_view *from, int checkpoint, enum scope scope);

/* In diff_layout.c. */
void diff_view_draw(struct diff_view *diff, struct canvas *canvas, struct rect area);
void diff_view_header(struct view *view, struct pen *pen);
void diff_view_status(struct view *view, struct pen *pen);

/* In comment.c: asks for a comment on the cursor's line or file, and sends it to the agent. */
void diff_view_comment(struct view *view);
