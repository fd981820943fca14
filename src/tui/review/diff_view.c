#include "tui/review/diff_view.h"

#include <sys/param.h>

#include "base/error.h"
#include "core/term/key.h"
#include "store/agent_info.h"
#include "tui/errand.h"
#include "tui/prompt.h"
#include "tui/review/apply_dialog.h"
#include "tui/review/picks.h"
#include "tui/review/review.h"
#include "tui/ui.h"

/* A click in so many of a row's first columns picks it; more where the list shows boxes. */
enum {
	PICK_COLS = 2,
	BOX_COLS = 4
};

static struct diff_view *of(struct view *view)
{
	return (struct diff_view *)view;
}

static void load(struct diff_view *diff, bool keep_place)
{
	const bool latest = diff->to == DIFF_LATEST;
	const int from[] = {
		[SCOPE_ALL] = DIFF_BASE,
		[SCOPE_UNSEEN] = diff->seen,
		[SCOPE_UNAPPLIED] = DIFF_APPLIED,
		[SCOPE_STEP] = DIFF_PREVIOUS,
	};
	const struct document_request request = {
		.agent_id = diff->subject.agent_id,
		.from = from[diff->scope],
		.to = diff->to,
		.seen = diff->seen,
		.forecast = latest ? diff->subject.name : NULL,
	};

	agent_view_catch_up(&diff->subject);
	diff->stale = diff->behind = false;
	pager_load(&diff->pager, diff->subject.view.ui, &request, keep_place);
}

static bool has_picks(const struct view *view)
{
	const struct document *document = ((const struct diff_view *)view)->pager.document;

	return document && picks_any(document);
}

/*
 * Loads what is new unless that would move lines that are being read or picked. Beneath
 * another view it does nothing, since a dialog may be using the document.
 */
static void follow(struct diff_view *diff)
{
	const struct view *view = &diff->subject.view;

	if (ui_top(view->ui) != view || pager_is_loading(&diff->pager))
		return;
	diff->behind = diff->to == DIFF_LATEST && agent_view_has_news(&diff->subject);
	if (diff->stale || (diff->behind && diff->pager.cursor == 0 && !has_picks(view)))
		load(diff, true);
}

static void on_errand_done(struct view *view, UNUSED const struct errand_result *result)
{
	of(view)->stale = true;
}

static void start_sync(struct view *view)
{
	errand_start(view,
	             &(struct errand_spec){
			     .label = "merging your tree into the workspace",
			     .args = (const char *[]){ "sync", "--", of(view)->subject.name, NULL },
			     .done = on_errand_done,
		     });
}

static void ask_sync(struct view *view)
{
	AUTO_FREE char *text = xasprintf(
		"Merge your tree as it is now into the workspace of %s? Conflicts are marked in "
		"its files, for it to resolve. Your own files stay as they are.",
		of(view)->subject.name);

	prompt_confirm(view, "sync", text, "merge", start_sync);
}

static void start_branch(struct view *view, const char *branch)
{
	AUTO_FREE char *option = xasprintf("--branch=%s", branch);

	errand_start(view, &(struct errand_spec){
				   .label = "making the branch",
				   .args = (const char *[]){ "apply", option, "--",
	                                                     of(view)->subject.name, NULL },
				   .done = on_errand_done,
			   });
}

static void ask_branch(struct view *view)
{
	prompt_line(view, "new branch for all its work", of(view)->subject.name, start_branch);
}

static void drop_picks(struct view *view)
{
	struct document *document = of(view)->pager.document;

	for (size_t i = 0; i < document->loaded; i++)
		picks_set_file(&document->files[i], false);
}

static void on_dialog_closed(struct agent_view *subject, enum apply_outcome outcome)
{
	struct diff_view *diff = of(&subject->view);

	if (outcome == APPLY_SETTLED && has_picks(&subject->view))
		drop_picks(&subject->view);
	if (diff->only_applies && (outcome == APPLY_DECLINED || outcome == APPLY_SETTLED))
		view_close(&subject->view);
	else if (outcome == APPLY_SETTLED)
		diff->stale = true;
	else if (outcome == APPLY_BY_SYNC)
		start_sync(&subject->view);
	else if (outcome == APPLY_BY_BRANCH)
		ask_branch(&subject->view);
	else if (outcome == APPLY_REPICKED)
		ui_say(subject->view.ui, ROLE_TEXT, "picked what does not conflict; %s applies it",
		       keymap_label(&diff_view_keys, "apply").text);
	diff->only_applies = false;
}

static void apply_when_ready(struct agent_view *subject)
{
	struct diff_view *diff = of(&subject->view);
	struct ui *ui = subject->view.ui;

	if (!diff->wants_apply || subject->refresh)
		return;
	follow(diff);
	if (pager_is_loading(&diff->pager))
		return;
	struct document *document = diff->pager.document;

	diff->wants_apply = false;
	if (ui_top(ui) == &subject->view && !document->error && document->tally.files > 0) {
		apply_dialog_open(subject, document, scope_name(diff->scope), on_dialog_closed);
		return;
	}
	if (document->error)
		ui_say(ui, ROLE_BAD, "cannot apply: %s", document->error);
	else if (document->tally.files == 0)
		ui_say(ui, ROLE_TEXT, "nothing to apply from %s", subject->name);
	if (ui_top(ui) == &subject->view)
		on_dialog_closed(subject, APPLY_DECLINED);
}

static void on_document(void *context)
{
	struct diff_view *diff = context;
	const struct document *document = diff->pager.document;
	struct ui *ui = diff->subject.view.ui;
	struct error err;

	if (diff->to == DIFF_LATEST && !diff->only_applies && document->complete &&
	    !document->error &&
	    document->checkpoint != diff_last_seen(ui_home(ui), diff->subject.agent_id) &&
	    diff_mark_seen(ui_home(ui), diff->subject.agent_id, document->checkpoint, &err) < 0)
		ui_say(ui, ROLE_BAD, "%s", err.message);
	apply_when_ready(&diff->subject);
}

static void apply(struct view *view)
{
	of(view)->wants_apply = true;
	apply_when_ready(&of(view)->subject);
}

static void undo(struct view *view)
{
	struct agent_view *subject = &of(view)->subject;
	const struct agent_info *agent =
		agent_view_find(view->ui, subject->client, subject->agent_id);

	if (agent)
		apply_dialog_open_undo(subject, agent->boundary, on_dialog_closed);
}

static void reload(struct view *view)
{
	load(of(view), true);
	agent_view_refresh(&of(view)->subject);
}

static void next_scope(struct view *view)
{
	struct diff_view *diff = of(view);

	if (diff->to == DIFF_LATEST)
		diff->scope = (diff->scope + 1) % SCOPE_STEP;
	else
		diff->scope = diff->scope == SCOPE_ALL ? SCOPE_STEP : SCOPE_ALL;
	load(diff, has_picks(view));
}

static void pick_file(struct view *view)
{
	struct document_file *file = pager_file(&of(view)->pager);

	if (file->omitted)
		ui_say(view->ui, ROLE_WARNING,
		       "that file was not captured, so it cannot be applied");
	picks_set_file(file, picks_of_file(file) != PICKED_ALL);
}

static void pick(struct view *view)
{
	const struct pager *pager = &of(view)->pager;
	const struct row *row = pager_row(pager);

	if (of(view)->list_focused || row->kind < ROW_HUNK)
		pick_file(view);
	else if (row->kind != ROW_GAP)
		pager_file(pager)->picks[row->hunk] ^= true;
}

static void next_hunk(struct view *view)
{
	if (!pager_jump_hunk(&of(view)->pager, true))
		ui_say(view->ui, ROLE_TEXT, "this is the last hunk");
}

static void previous_hunk(struct view *view)
{
	if (!pager_jump_hunk(&of(view)->pager, false))
		pager_move(&of(view)->pager, MOTION_FIRST);
}

static void next_file(struct view *view)
{
	if (!pager_jump_file(&of(view)->pager, true))
		ui_say(view->ui, ROLE_TEXT, "this is the last file");
}

static void previous_file(struct view *view)
{
	pager_jump_file(&of(view)->pager, false);
}

static void find(struct view *view, bool forward)
{
	struct pager *pager = &of(view)->pager;
	const enum pager_found found = pager_find(pager, forward);

	if (found == PAGER_NOT_FOUND)
		ui_say(view->ui, ROLE_WARNING, "no match for '%s'%s", pager->needle,
		       pager_is_loading(pager) ? " in what is loaded so far" : "");
	else if (found == PAGER_FOUND_AROUND)
		ui_say(view->ui, ROLE_TEXT, "searched on from the %s", forward ? "top" : "bottom");
}

static void next_match(struct view *view)
{
	find(view, true);
}

static void previous_match(struct view *view)
{
	find(view, false);
}

static void end_search(struct view *view)
{
	xstrset(&of(view)->pager.needle, NULL);
}

static void start_search(struct view *view, const char *text)
{
	xstrset(&of(view)->pager.needle, *text ? text : NULL);
	of(view)->list_focused = false;
	if (*text)
		find(view, true);
}

static void search(struct view *view)
{
	prompt_line(view, "search", NULL, start_search);
}

static void pan_left(struct view *view)
{
	pager_pan(&of(view)->pager, false);
}

static void pan_right(struct view *view)
{
	pager_pan(&of(view)->pager, true);
}

static void toggle_wrap(struct view *view)
{
	struct pager *pager = &of(view)->pager;

	pager->chop = !pager->chop;
	pager->pan = 0;
}

static void toggle_focus(struct view *view)
{
	of(view)->list_focused = !of(view)->list_focused;
	of(view)->zoomed = false;
}

static void toggle_zoom(struct view *view)
{
	of(view)->zoomed = !of(view)->zoomed;
	of(view)->list_focused = false;
}

static void show_timeline(struct view *view)
{
	agent_view_switch(&of(view)->subject, PANEL_TAB_TIMELINE);
}

static bool is_searching(const struct view *view)
{
	return ((const struct diff_view *)view)->pager.needle;
}

static bool can_write(const struct view *view)
{
	return ((const struct agent_view *)view)->client;
}

static bool has_rows(const struct view *view)
{
	return pager_row(&((const struct diff_view *)view)->pager);
}

static bool can_mark(const struct view *view)
{
	return can_write(view) && has_rows(view);
}

static bool is_latest(const struct view *view)
{
	return ((const struct diff_view *)view)->to == DIFF_LATEST;
}

/* Of two bindings with one key, the first that applies is taken. */
const struct keymap diff_view_keys = {
	"Diff",
	(const struct binding[]){
		{ "n", "next-match", "next match", next_match, "next match", is_searching },
		{ "N", "previous-match", "previous match", previous_match, NULL, is_searching },
		{ "esc", "end-search", "end the search", end_search, "end search", is_searching },
		{ "] n", "next-hunk", "next hunk", next_hunk, "hunk", has_rows },
		{ "[ N", "previous-hunk", "previous hunk", previous_hunk, NULL, has_rows },
		{ "} J", "next-file", "next file", next_file, "file", has_rows },
		{ "{ K", "previous-file", "previous file", previous_file, NULL, has_rows },
		{ "space", "pick", "pick or drop the hunk or file", pick, "pick", can_mark },
		{ "p", "pick-file", "pick or drop the whole file", pick_file, NULL, can_mark },
		{ "P", "drop-picks", "drop all picks", drop_picks, NULL, has_picks },
		{ "a", "apply", "apply what is picked, or all that is shown", apply, "apply",
	          can_write },
		{ "c", "comment", "send the agent a comment on this line", diff_view_comment,
	          "comment", can_mark },
		{ "v", "scope", "all changes, those unseen, or those unapplied", next_scope,
	          "scope" },
		{ "q esc", "back", "go back", view_close, "back" },
		{ "/", "search", "search lines and paths", search, "search" },
		{ "tab enter", "focus", "between the file list and the diff", toggle_focus, "files",
	          has_rows },
		{ "u", "undo", "undo the last apply", undo, "undo", can_write },
		{ "t", "timeline", "its checkpoints", show_timeline, "timeline", is_latest },
		{ "b", "branch", "put its work on a new branch", ask_branch, NULL, is_latest },
		{ "S", "sync", "merge your tree into its workspace", ask_sync, NULL, is_latest },
		{ "R", "reload", "show its changes as of now", reload, NULL, is_latest },
		{ "z", "zoom", "hide or show the file list", toggle_zoom },
		{ "w", "wrap", "wrap or cut long lines", toggle_wrap },
		{ "h left", "left", "scroll left", pan_left },
		{ "l right", "right", "scroll right", pan_right },
		{ 0 },
	},
};

static void move(struct view *view, enum motion motion)
{
	struct diff_view *diff = of(view);

	if (diff->list_focused && motion != MOTION_WHEEL_UP && motion != MOTION_WHEEL_DOWN)
		file_list_move(&diff->list, &diff->pager, motion);
	else
		pager_move(&diff->pager, motion);
}

static void click(struct diff_view *diff, int x, int y)
{
	const enum panel_tab tab = panel_tab_at(diff->panel, x, y);
	const struct rect area = diff->pager.area;
	const struct rect bar = { area.x + area.width, area.y, 1, area.height };
	struct view *view = &diff->subject.view;

	if (is_latest(view) && tab != PANEL_TAB_NONE && tab != PANEL_TAB_DIFF) {
		agent_view_switch(&diff->subject, tab);
	} else if (file_list_click(&diff->list, &diff->pager, x, y)) {
		if (x < diff->list.inside.x + (has_picks(view) ? BOX_COLS : PICK_COLS) &&
		    can_write(view))
			pick_file(view);
	} else if (pager_click(&diff->pager, x, y)) {
		diff->list_focused = false;
		if (x < area.x + PICK_COLS && can_write(view))
			pick(view);
	} else if (has_rows(view) && rect_contains(bar, x, y)) {
		pager_show(&diff->pager, (diff->pager.document->row_count - 1) * (y - bar.y) /
		                                 MAX(bar.height - 1, 1));
	}
}

static bool input(struct view *view, const struct key_event *event)
{
	struct diff_view *diff = of(view);
	const struct key_mouse *mouse = &event->mouse;

	if (event->type != INPUT_MOUSE || mouse->action != MOUSE_PRESS)
		return false;
	const bool up = mouse->button == MOUSE_WHEEL_UP;

	if (mouse->button == MOUSE_LEFT)
		click(diff, mouse->x, mouse->y);
	else if (mouse->button == MOUSE_WHEEL_LEFT || mouse->button == MOUSE_WHEEL_RIGHT)
		pager_pan(&diff->pager, mouse->button == MOUSE_WHEEL_RIGHT);
	else if ((up || mouse->button == MOUSE_WHEEL_DOWN) &&
	         rect_contains(diff->list.inside, mouse->x, mouse->y))
		file_list_move(&diff->list, &diff->pager, up ? MOTION_UP : MOTION_DOWN);
	else
		return false;
	return true;
}

static void draw(struct view *view, struct canvas *canvas, struct rect area)
{
	follow(of(view));
	diff_view_draw(of(view), canvas, area);
}

static void free_view(struct view *view)
{
	struct diff_view *diff = of(view);

	pager_free(&diff->pager);
	agent_view_free(&diff->subject);
	free(diff->draft);
	free(diff->place);
	free(diff);
}

static struct diff_view *push(struct ui *ui, struct client *client, int64_t agent_id,
                              const char *name, int to, enum scope scope)
{
	static const struct view_type type = {
		.keys = &diff_view_keys,
		.draw = draw,
		.header = diff_view_header,
		.status = diff_view_status,
		.input = input,
		.move = move,
		.free = free_view,
	};
	struct diff_view *diff = xcalloc(1, sizeof(*diff));

	*diff = (struct diff_view){
		.to = to,
		.scope = scope,
		.seen = to == DIFF_LATEST ? diff_last_seen(ui_home(ui), agent_id) : DIFF_BASE,
		.pager = { .interactive = true, .changed = on_document, .context = diff },
	};
	agent_view_push(&diff->subject, &type, ui, client, agent_id, name);
	diff->subject.refreshed = apply_when_ready;
	load(diff, false);
	return diff;
}

static void open_latest(struct ui *ui, struct client *client, int64_t agent_id, bool to_apply)
{
	const struct agent_info *agent = agent_view_find(ui, client, agent_id);

	if (!agent)
		return;
	struct diff_view *diff = push(ui, client, agent_id, agent->name, DIFF_LATEST,
	                              to_apply ? SCOPE_UNAPPLIED : SCOPE_ALL);

	diff->wants_apply = diff->only_applies = to_apply;
	agent_view_refresh(&diff->subject);
}

void diff_view_open(struct ui *ui, struct client *client, int64_t agent_id)
{
	open_latest(ui, client, agent_id, false);
}

void diff_view_open_to_apply(struct ui *ui, struct client *client, int64_t agent_id)
{
	open_latest(ui, client, agent_id, true);
}

void diff_view_open_at(const struct agent_view *from, int checkpoint, enum scope scope)
{
	push(from->view.ui, from->client, from->agent_id, from->name, checkpoint, scope);
}

void diff_view_open_read_only(struct ui *ui, int64_t agent_id, const char *name, int64_t checkpoint)
{
	push(ui, NULL, agent_id, name, MAX(checkpoint, 0), SCOPE_ALL);
}
