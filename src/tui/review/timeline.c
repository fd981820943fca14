#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "core/term/key.h"
#include "core/workspace/set.h"
#include "tui/badge.h"
#include "tui/errand.h"
#include "tui/prompt.h"
#include "tui/review/diff_view.h"
#include "tui/review/label.h"
#include "tui/review/review.h"
#include "tui/ui.h"

enum {
	/* In a narrower window the list is above the diff. */
	BESIDE_COLS = 150,
	LIST_COLS = 70,
	BAR_COLS = 10,
	COUNT_COLS = 6,
	DAY_MS = 24 * 60 * 60 * 1000,
};

struct entry {
	int number;
	int64_t time_ms;
	char *reason;
	struct change_count step, total;
};

struct timeline {
	struct agent_view subject;
	struct entry *entries; /* newest first */
	size_t count;
	char *error; /* why there are none */
	enum scope scope;
	struct scroll scroll;
	struct pager preview;
	int previewed; /* the checkpoint, or -1 */
	int chosen;    /* the one that a dialog is about */
	struct rect list, panel;
};

static struct timeline *of(struct view *view)
{
	return (struct timeline *)view;
}

static const struct entry *selected(const struct timeline *timeline)
{
	return timeline->count ? &timeline->entries[timeline->scroll.cursor] : NULL;
}

static void drop_entries(struct timeline *timeline)
{
	while (timeline->count > 0)
		free(timeline->entries[--timeline->count].reason);
	free(take_ptr(&timeline->entries));
	free(take_ptr(&timeline->error));
}

/* The cursor stays on its checkpoint, unless that was the newest. */
static void read_entries(struct timeline *timeline)
{
	struct agent_view *subject = &timeline->subject;
	const int kept = timeline->scroll.cursor > 0 ? selected(timeline)->number : INT32_MAX;
	AUTO_WORKSPACE_SET struct workspace_set *set = NULL;
	struct error err;

	drop_entries(timeline);
	agent_view_catch_up(subject);
	timeline->scroll.cursor = 0;
	if (workspace_set_open(&set, ui_home(subject->view.ui), subject->agent_id, WORKSPACE_READ,
	                       &err) < 0) {
		timeline->error = xstrdup(err.message);
		return;
	}
	timeline->count = set->checkpoint_count;
	timeline->entries = xcalloc(timeline->count, sizeof(*timeline->entries));
	for (size_t i = 0; i < timeline->count; i++) {
		const struct checkpoint *from = &set->checkpoints[timeline->count - 1 - i];

		timeline->entries[i] =
			(struct entry){ from->number, from->time_ms, xstrdup(from->reason),
			                from->step, from->total };
		if (from->number > kept && i + 1 < timeline->count)
			timeline->scroll.cursor = i + 1;
	}
}

static void preview(struct timeline *timeline)
{
	const struct entry *entry = selected(timeline);

	if (!entry || entry->number == timeline->previewed)
		return;
	const struct document_request request = {
		.agent_id = timeline->subject.agent_id,
		.from = timeline->scope == SCOPE_STEP ? DIFF_PREVIOUS : DIFF_BASE,
		.to = entry->number,
		.seen = -1,
	};

	timeline->previewed = entry->number;
	pager_load(&timeline->preview, timeline->subject.view.ui, &request, false);
}

static const struct change_count *changes(const struct timeline *timeline, size_t index)
{
	const struct entry *entry = &timeline->entries[index];

	return timeline->scope == SCOPE_STEP ? &entry->step : &entry->total;
}

static void draw_time(struct pen *pen, int64_t time_ms)
{
	const struct units_text time = units_time(time_ms);
	const char *clock = strchr(time.text, ' ');

	if (clock_wall_ms() - time_ms < DAY_MS)
		pen_text(pen, ROLE_MUTED, clock + 1);
	else
		pen_printf(pen, ROLE_MUTED, "%.11s", strchr(time.text, '-') + 1);
}

static void draw_count(struct pen *pen, enum role role, char sign, int64_t count)
{
	AUTO_FREE char *text = xasprintf("%c%s", sign, badge_count(count).text);
	struct pen column = pen_column_right(pen, COUNT_COLS);

	pen_right(&column, count ? role : ROLE_MUTED, text);
}

static void draw_entry(const struct timeline *timeline, size_t index, struct pen pen,
                       int64_t most_lines)
{
	const struct entry *entry = &timeline->entries[index];
	const struct change_count *count = changes(timeline, index);
	const bool cursor = index == timeline->scroll.cursor;
	const bool dated =
		clock_wall_ms() - timeline->entries[timeline->count - 1].time_ms >= DAY_MS;

	if (cursor)
		pen_fill(&pen, ROLE_SELECTED);
	pen_text(&pen, ROLE_ACCENT, cursor ? theme_glyph(GLYPH_POINTER) : " ");
	pen_glyph(&pen, index == 0 ? ROLE_ACCENT : ROLE_MUTED,
	          index == 0 ? GLYPH_BULLET : GLYPH_RING);
	pen_printf(&pen, ROLE_STRONG, " %3d  ", entry->number);
	struct pen time = pen_column(&pen, dated ? 13 : 10);

	draw_time(&time, entry->time_ms);
	if (entry->number > 0) {
		struct pen bar = pen_column_right(&pen, pen_room(&pen) > 40 ? BAR_COLS + 2 : 1);
		AUTO_FREE char *files =
			xasprintf(" %" PRId64 " file%-1s", count->files, text_plural(count->files));

		pen_space(&bar, 1);
		label_bar(&bar, BAR_COLS, count->added, count->removed, most_lines);
		draw_count(&pen, ROLE_REMOVED, '-', count->removed);
		draw_count(&pen, ROLE_ADDED, '+', count->added);
		if (pen_room(&pen) > 16)
			pen_right(&pen, ROLE_MUTED, files);
	}
	pen_text(&pen, ROLE_TEXT, entry->reason);
}

static void draw_list(struct timeline *timeline, struct canvas *canvas, struct rect area)
{
	int64_t most_lines = 0;

	timeline->list = panel_titled(canvas, area, "checkpoints", true);
	scroll_fit(&timeline->scroll, timeline->count, timeline->list.height);
	for (size_t i = 0; i < timeline->count; i++)
		most_lines = MAX(most_lines,
		                 changes(timeline, i)->added + changes(timeline, i)->removed);
	for (int row = 0; row < timeline->list.height; row++)
		if (timeline->scroll.first + row < timeline->count)
			draw_entry(timeline, timeline->scroll.first + row,
			           pen_at(canvas, timeline->list, row), most_lines);
	panel_scrollbar(canvas, area, timeline->scroll.first, timeline->count);
}

static void draw(struct view *view, struct canvas *canvas, struct rect area)
{
	struct timeline *timeline = of(view);

	if (agent_view_has_news(&timeline->subject))
		read_entries(timeline);
	preview(timeline);
	if (timeline->count > 0) {
		const int rows = MIN(timeline->count, (size_t)area.height / 3);

		draw_list(timeline, canvas,
		          area.width >= BESIDE_COLS ? rect_cut_left(&area, LIST_COLS)
		                                    : rect_cut_top(&area, rows + 2));
	}
	const struct rect inside = panel_draw(canvas, area, false);
	struct pen top = panel_top(canvas, area);

	timeline->panel = area;
	panel_tabs(&top, PANEL_TAB_TIMELINE);
	if (timeline->count == 0) {
		panel_placeholder(canvas, inside, timeline->error);
		return;
	}
	pager_draw(&timeline->preview, canvas, inside,
	           timeline->previewed == 0 ? "The base: the files as the agent got them."
	                                    : "No file differs here.");
	pager_draw_frame(&timeline->preview, canvas, area, &top);
}

static void header(struct view *view, struct pen *pen)
{
	const struct timeline *timeline = of(view);

	agent_view_header(&timeline->subject, pen);
	pen_dot(pen);
	pen_text(pen, ROLE_ACCENT,
	         timeline->scope == SCOPE_STEP ? "what each step changed"
	                                       : "all changes up to each step");
}

static void open_diff(struct view *view)
{
	diff_view_open_at(&of(view)->subject, selected(of(view))->number, of(view)->scope);
}

static void toggle_scope(struct view *view)
{
	of(view)->scope = of(view)->scope == SCOPE_STEP ? SCOPE_ALL : SCOPE_STEP;
	of(view)->previewed = -1;
}

static void on_rolled_back(struct view *view, const struct errand_result *result)
{
	if (result->ok)
		of(view)->scroll.cursor = 0;
}

static void roll_back(struct view *view)
{
	AUTO_FREE char *number = xasprintf("%d", of(view)->chosen);

	errand_start(view, &(struct errand_spec){
				   .label = "rolling back",
				   .args = (const char *[]){ "rollback", "--",
	                                                     of(view)->subject.name, number, NULL },
				   .done = on_rolled_back,
			   });
}

static void ask_rollback(struct view *view)
{
	struct timeline *timeline = of(view);
	const struct agent_info *agent = agent_view_agent(&timeline->subject);

	timeline->chosen = selected(timeline)->number;
	AUTO_FREE char *text = xasprintf(
		"Put the files of %s back as they were at checkpoint %d? What they replace is "
		"kept as a checkpoint.%s",
		timeline->subject.name, timeline->chosen,
		agent && !agent_state_is_end(agent->state)
			? " The agent is stopped for this, and then resumed."
			: "");

	prompt_confirm(view, "rollback", text, "roll back", roll_back);
}

static void on_forked(struct view *view, const struct errand_result *result)
{
	if (result->ok)
		ui_say(view->ui, ROLE_GOOD, "started %.*s, which is now in the list of agents",
		       (int)strcspn(result->output, "\n"), result->output);
}

static void start_fork(struct view *view)
{
	AUTO_FREE char *at = xasprintf("--at=%d", of(view)->chosen);

	errand_start(view, &(struct errand_spec){
				   .label = "forking",
				   .done = on_forked,
				   .args = (const char *[]){ "fork", at, "--",
	                                                     of(view)->subject.name, NULL },
			   });
}

static void ask_fork(struct view *view)
{
	struct timeline *timeline = of(view);

	timeline->chosen = selected(timeline)->number;
	AUTO_FREE char *text =
		xasprintf("Start a new agent like %s, on its files as of checkpoint %d?",
	                  timeline->subject.name, timeline->chosen);

	prompt_confirm(view, "fork", text, "fork", start_fork);
}

static void show_diff(struct view *view)
{
	agent_view_switch(&of(view)->subject, PANEL_TAB_DIFF);
}

static void scroll_down(struct view *view)
{
	pager_move(&of(view)->preview, MOTION_PAGE_DOWN);
}

static void scroll_up(struct view *view)
{
	pager_move(&of(view)->preview, MOTION_PAGE_UP);
}

static bool has_entries(const struct view *view)
{
	return ((const struct timeline *)view)->count > 0;
}

const struct keymap timeline_keys = {
	"Timeline",
	(const struct binding[]){
		{ "enter", "open-checkpoint", "review this checkpoint", open_diff, "open",
	          has_entries },
		{ "b", "rollback", "roll the agent's files back to it", ask_rollback, "roll back",
	          has_entries },
		{ "f", "fork", "start a new agent from it", ask_fork, "fork", has_entries },
		{ "v", "scope", "each step's changes, or all up to it", toggle_scope, "scope" },
		{ "q esc", "back", "go back", view_close, "back" },
		{ "J space", "preview-down", "scroll its diff down", scroll_down, "scroll" },
		{ "K", "preview-up", "scroll its diff up", scroll_up },
		{ "d", "diff", "the agent's changes as of now", show_diff, "diff" },
		{ 0 },
	},
};

static void move(struct view *view, enum motion motion)
{
	struct timeline *timeline = of(view);

	scroll_fit(&timeline->scroll, timeline->count, timeline->list.height);
	scroll_move(&timeline->scroll, motion);
}

static void turn_wheel(struct timeline *timeline, const struct key_mouse *mouse)
{
	const bool up = mouse->button == MOUSE_WHEEL_UP;

	if (rect_contains(timeline->panel, mouse->x, mouse->y))
		pager_move(&timeline->preview, up ? MOTION_WHEEL_UP : MOTION_WHEEL_DOWN);
	else
		move(&timeline->subject.view, up ? MOTION_UP : MOTION_DOWN);
}

static bool input(struct view *view, const struct key_event *event)
{
	struct timeline *timeline = of(view);
	const struct key_mouse *mouse = &event->mouse;

	if (event->type != INPUT_MOUSE || mouse->action != MOUSE_PRESS)
		return false;
	if (mouse->button == MOUSE_WHEEL_UP || mouse->button == MOUSE_WHEEL_DOWN)
		turn_wheel(timeline, mouse);
	if (mouse->button != MOUSE_LEFT)
		return true;
	const enum panel_tab tab = panel_tab_at(timeline->panel, mouse->x, mouse->y);
	const size_t index = timeline->scroll.first + (mouse->y - timeline->list.y);

	if (tab != PANEL_TAB_NONE && tab != PANEL_TAB_TIMELINE)
		agent_view_switch(&timeline->subject, tab);
	else if (rect_contains(timeline->list, mouse->x, mouse->y) && index < timeline->count)
		timeline->scroll.cursor = index;
	return true;
}

static void free_view(struct view *view)
{
	struct timeline *timeline = of(view);

	pager_free(&timeline->preview);
	drop_entries(timeline);
	agent_view_free(&timeline->subject);
	free(timeline);
}

void timeline_open(struct ui *ui, struct client *client, int64_t agent_id)
{
	static const struct view_type type = {
		.keys = &timeline_keys,
		.draw = draw,
		.header = header,
		.input = input,
		.move = move,
		.free = free_view,
	};
	const struct agent_info *agent = agent_view_find(ui, client, agent_id);

	if (!agent)
		return;
	struct timeline *timeline = xcalloc(1, sizeof(*timeline));

	*timeline = (struct timeline){ .scope = SCOPE_STEP, .previewed = -1 };
	agent_view_push(&timeline->subject, &type, ui, client, agent_id, agent->name);
	read_entries(timeline);
	agent_view_refresh(&timeline->subject);
}
