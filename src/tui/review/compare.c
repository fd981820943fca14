#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "core/client/client.h"
#include "core/home.h"
#include "core/term/key.h"
#include "tui/badge.h"
#include "tui/review/agent_view.h"
#include "tui/review/code.h"
#include "tui/review/label.h"
#include "tui/review/pager.h"
#include "tui/review/review.h"
#include "tui/ui.h"

enum {
	CARD_COLS_MIN = 26,
	NAME_COLS = 8,
	FACT_ROWS = 5,
	/* With fewer rows to spare there is no diff beneath the cards. */
	PREVIEW_ROWS_MIN = 6,
	TICK_MS = 1000,
	CHECK_BYTES_MAX = 1 << 20,
};

struct card {
	int64_t agent_id;
	struct pager pager;         /* has a document only while the card is in sight */
	struct change_count loaded; /* the agent's counts when that was asked for */
	bool unapplied;
	struct rect area;
};

struct compare {
	struct view view;
	struct client *client;
	struct card **cards;
	size_t count;
	struct scroll scroll; /* sideways */
	bool shows_check;     /* what that printed, in place of the diff */
};

static struct compare *of(struct view *view)
{
	return (struct compare *)view;
}

static const struct agent_info *agent_of(const struct compare *compare, size_t card)
{
	return agent_list_find(client_agents(compare->client), compare->cards[card]->agent_id);
}

static struct card *selected(const struct compare *compare)
{
	return compare->cards[compare->scroll.cursor];
}

static void card_free(struct card *card)
{
	pager_free(&card->pager);
	free(card);
}

static void drop_discarded(struct compare *compare)
{
	size_t kept = 0;

	for (size_t i = 0; i < compare->count; i++) {
		if (agent_of(compare, i)) {
			compare->cards[kept++] = compare->cards[i];
			continue;
		}
		card_free(compare->cards[i]);
		compare->scroll.cursor -= kept < compare->scroll.cursor;
	}
	compare->count = kept;
	scroll_fit(&compare->scroll, kept, compare->scroll.height);
}

static void load(struct card *card, const struct agent_info *agent, struct ui *ui)
{
	const struct change_count now = { agent->files, agent->added, agent->removed };
	const struct document_request request = { agent->id, DIFF_BASE, DIFF_LATEST, .seen = -1 };

	if (pager_is_loading(&card->pager) ||
	    (card->pager.document && memcmp(&now, &card->loaded, sizeof(now)) == 0 &&
	     card->unapplied == agent->unapplied))
		return;
	card->loaded = now;
	card->unapplied = agent->unapplied;
	pager_load(&card->pager, ui, &request, true);
}

static int64_t time_taken(const struct agent_info *agent)
{
	if (agent->started_ms == 0 || agent->state == AGENT_QUEUED)
		return -1;
	return MAX((agent->ended_ms ? agent->ended_ms : clock_wall_ms()) - agent->started_ms, 0);
}

static struct pen fact(struct canvas *canvas, struct rect *area, const char *name)
{
	struct pen pen = pen_at(canvas, rect_inset(rect_cut_top(area, 1), 1, 0), 0);
	struct pen label = pen_column(&pen, NAME_COLS);

	pen_text(&label, ROLE_MUTED, name);
	return pen;
}

static void draw_facts(const struct agent_info *agent, struct canvas *canvas, struct rect *area)
{
	const int64_t taken_ms = time_taken(agent);
	struct pen pen = fact(canvas, area, "state");

	label_state(&pen, agent);
	pen = fact(canvas, area, "check");
	label_check(&pen, agent->check);
	pen = fact(canvas, area, "changes");
	label_counts(&pen, agent->added, agent->removed);
	if (agent->files > 0 && !agent->unapplied)
		pen_text(&pen, ROLE_GOOD, " applied");
	pen = fact(canvas, area, "time");
	if (taken_ms < 0)
		pen_text(&pen, ROLE_MUTED, "not started");
	else
		pen_text(&pen, ROLE_TEXT,
		         units_duration(agent->ended_ms ? taken_ms : roundup(taken_ms, TICK_MS))
		                 .text);
	pen = fact(canvas, area, "cost");
	if (agent->cost_micro_usd >= 0)
		pen_printf(&pen, ROLE_TEXT, "%s ", badge_cost(agent->cost_micro_usd).text);
	if (agent->tokens >= 0)
		pen_printf(&pen, ROLE_MUTED, "%s tokens", badge_count(agent->tokens).text);
	else if (agent->cost_micro_usd < 0)
		pen_text(&pen, ROLE_MUTED, "not reported");
}

static void draw_files(const struct document *document, struct canvas *canvas, struct rect area)
{
	const size_t count = document->loaded;
	const size_t shown = count <= (size_t)area.height ? count : (size_t)MAX(area.height - 1, 0);

	for (size_t i = 0; i < shown; i++) {
		struct pen pen = pen_at(canvas, area, i);

		label_file(&pen, ROLE_TEXT, &document->files[i]);
	}
	if (shown < count) {
		struct pen pen = pen_at(canvas, area, shown);

		pen_printf(&pen, ROLE_MUTED, "%s%zu %s", shown ? "and " : "", count - shown,
		           shown ? "more" : "files");
	}
}

static void draw_card(struct compare *compare, size_t index, struct canvas *canvas,
                      struct rect area)
{
	const struct agent_info *agent = agent_of(compare, index);
	const bool chosen = index == compare->scroll.cursor;
	struct card *card = compare->cards[index];
	struct rect inside = panel_draw(canvas, area, chosen);
	struct pen top = panel_top(canvas, area);

	card->area = area;
	if (chosen)
		pen_printf(&top, ROLE_KEY, " %s %s ", theme_glyph(GLYPH_POINTER), agent->name);
	else
		pen_printf(&top, ROLE_STRONG, " %s ", agent->name);
	draw_facts(agent, canvas, &inside);

	struct pen rule = pen_at(canvas, rect_inset(rect_cut_top(&inside, 1), 1, 0), 0);

	pen_repeat(&rule, ROLE_BORDER, GLYPH_HORIZONTAL, pen_room(&rule));
	load(card, agent, compare->view.ui);
	if (card->pager.document)
		draw_files(card->pager.document, canvas, rect_inset(inside, 1, 0));
	if (!agent_state_is_end(agent->state))
		ui_redraw_in(compare->view.ui, badge_spins(agent) ? THEME_SPINNER_MS : TICK_MS);
}

static void draw_cards(struct compare *compare, struct canvas *canvas, struct rect area)
{
	size_t left = MIN(compare->count, compare->scroll.height);

	for (size_t i = 0; i < compare->count; i++) {
		if (i >= compare->scroll.first && left > 0) {
			draw_card(compare, i, canvas, rect_cut_left(&area, area.width / left--));
		} else {
			pager_free(&compare->cards[i]->pager);
			compare->cards[i]->area = (struct rect){ 0 };
		}
	}
}

static int cards_height(const struct compare *compare, int room)
{
	int64_t files = 1;

	for (size_t i = 0; i < compare->count; i++)
		files = MAX(files, agent_of(compare, i)->files);
	const int height = 2 + FACT_ROWS + 1 + MIN(files, MAX(room / 6, 1));

	return room - height >= PREVIEW_ROWS_MIN ? height : room;
}

static void draw_diff(const struct compare *compare, struct canvas *canvas, struct rect area)
{
	struct pager *pager = &selected(compare)->pager;
	const struct rect inside = panel_draw(canvas, area, false);
	struct pen top = panel_top(canvas, area);

	pager_draw(pager, canvas, inside, "It has changed no file.");
	pen_printf(&top, ROLE_ACCENT, " %s", agent_of(compare, compare->scroll.cursor)->name);
	pen_text(&top, ROLE_MUTED, pager_row(pager) ? ":" : " ");
	pager_draw_frame(pager, canvas, area, &top);
}

static void draw_check(const struct compare *compare, struct canvas *canvas, struct rect area)
{
	const struct agent_info *agent = agent_of(compare, compare->scroll.cursor);
	const struct rect inside = rect_inset(panel_draw(canvas, area, false), 1, 0);
	AUTO_FREE char *path = home_check_output(ui_home(compare->view.ui), agent->id);
	AUTO_BUFFER struct buffer output = { 0 };
	AUTO_STRLIST struct strlist lines = { 0 };
	struct pen top = panel_top(canvas, area);
	struct error err;

	pen_printf(&top, ROLE_ACCENT, " %s", agent->name);
	pen_text(&top, ROLE_MUTED, ": the end of its check's output ");
	if (file_read(&output, AT_FDCWD, path, CHECK_BYTES_MAX, &err) < 0) {
		panel_placeholder(canvas, inside,
		                  err.code == ENOENT ? "No check has finished." : err.message);
		return;
	}
	strlist_split(&lines, buffer_text(&output), '\n');
	if (lines.count == 0)
		panel_placeholder(canvas, inside, "The check printed nothing.");
	struct rect rest = inside;

	for (size_t i = lines.count - MIN(lines.count, (size_t)inside.height); i < lines.count; i++)
		code_draw(canvas, rect_cut_top(&rest, 1),
		          &(struct code){ lines.items[i], strlen(lines.items[i]) }, 0);
}

static void draw(struct view *view, struct canvas *canvas, struct rect area)
{
	struct compare *compare = of(view);

	drop_discarded(compare);
	if (compare->count == 0) {
		panel_placeholder(canvas, area, "All of these agents have been discarded.");
		return;
	}
	scroll_fit(&compare->scroll, compare->count, area.width / CARD_COLS_MIN);
	draw_cards(compare, canvas, rect_cut_top(&area, cards_height(compare, area.height)));
	if (area.height == 0)
		return;

	if (compare->shows_check)
		draw_check(compare, canvas, area);
	else
		draw_diff(compare, canvas, area);
}

static void header(struct view *view, struct pen *pen)
{
	struct compare *compare = of(view);

	drop_discarded(compare);
	if (compare->count > compare->scroll.height) {
		AUTO_FREE char *place =
			xasprintf(" %zu of %zu", compare->scroll.cursor + 1, compare->count);

		pen_right(pen, ROLE_ACCENT, place);
	}
	pen_text(pen, ROLE_STRONG, "compare");
	if (compare->count > 0) {
		pen_dot(pen);
		pen_text(pen, ROLE_MUTED, agent_of(compare, compare->scroll.cursor)->command);
	}
}

static void previous(struct view *view)
{
	scroll_move(&of(view)->scroll, MOTION_UP);
}

static void next(struct view *view)
{
	scroll_move(&of(view)->scroll, MOTION_DOWN);
}

static void review(struct view *view)
{
	diff_view_open(view->ui, of(view)->client, selected(of(view))->agent_id);
}

static void apply(struct view *view)
{
	diff_view_open_to_apply(view->ui, of(view)->client, selected(of(view))->agent_id);
}

static void show_timeline(struct view *view)
{
	timeline_open(view->ui, of(view)->client, selected(of(view))->agent_id);
}

static void toggle_check(struct view *view)
{
	of(view)->shows_check = !of(view)->shows_check;
}

static bool has_cards(const struct view *view)
{
	return ((const struct compare *)view)->count > 0;
}

const struct keymap compare_keys = {
	"Compare",
	(const struct binding[]){
		{ "tab l right", "next-agent", "next agent", next, "next agent" },
		{ "S-tab h left", "previous-agent", "previous agent", previous },
		{ "d enter", "diff", "review its changes", review, "review", has_cards },
		{ "a", "apply", "apply its changes", apply, "apply", has_cards },
		{ "o", "check-output", "show its check's output, or its diff", toggle_check,
	          "check" },
		{ "t", "timeline", "its checkpoints", show_timeline, "timeline", has_cards },
		{ "q esc", "back", "go back", view_close, "back" },
		{ 0 },
	},
};

static void move(struct view *view, enum motion motion)
{
	if (has_cards(view))
		pager_move(&selected(of(view))->pager, motion);
}

static bool input(struct view *view, const struct key_event *event)
{
	struct compare *compare = of(view);
	const struct key_mouse *mouse = &event->mouse;

	if (event->type != INPUT_MOUSE || mouse->action != MOUSE_PRESS ||
	    mouse->button != MOUSE_LEFT)
		return false;
	for (size_t i = 0; i < compare->count; i++)
		if (rect_contains(compare->cards[i]->area, mouse->x, mouse->y))
			compare->scroll.cursor = i;
	return true;
}

static void free_view(struct view *view)
{
	struct compare *compare = of(view);

	for (size_t i = 0; i < compare->count; i++)
		card_free(compare->cards[i]);
	free(compare->cards);
	free(compare);
}

bool compare_has_rivals(const struct client *client, const struct agent_info *agent)
{
	const struct agent_list *agents = client_agents(client);

	for (size_t i = 0; i < agents->count; i++)
		if (agents->items[i].plan_id == agent->plan_id && agents->items[i].id != agent->id)
			return true;
	return false;
}

void compare_open(struct ui *ui, struct client *client, int64_t agent_id)
{
	static const struct view_type type = {
		.keys = &compare_keys,
		.draw = draw,
		.header = header,
		.input = input,
		.move = move,
		.free = free_view,
	};
	const struct agent_info *agent = agent_view_find(ui, client, agent_id);
	const struct agent_list *agents = client_agents(client);

	if (!agent)
		return;
	struct compare *compare = xcalloc(1, sizeof(*compare));

	*compare = (struct compare){ { &type },
		                     client,
		                     xcalloc(agents->count, sizeof(struct card *)) };
	for (size_t i = 0; i < agents->count; i++) {
		if (agents->items[i].plan_id != agent->plan_id)
			continue;
		if (agents->items[i].id == agent_id)
			compare->scroll.cursor = compare->count;
		compare->cards[compare->count] = xcalloc(1, sizeof(struct card));
		compare->cards[compare->count++]->agent_id = agents->items[i].id;
	}
	scroll_fit(&compare->scroll, compare->count, compare->count);
	ui_push(ui, &compare->view);
}
