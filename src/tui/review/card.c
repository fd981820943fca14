#include "tui/review/card.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "tui/badge.h"
#include "tui/panel.h"
#include "tui/review/label.h"
#include "tui/ui.h"

enum {
	NAME_COLS = 8,
	TICK_MS = 1000,
};

struct card *card_new(struct ui *ui, int64_t agent_id)
{
	struct card *card = xcalloc(1, sizeof(*card));

	card->ui = ui;
	card->agent_id = agent_id;
	return card;
}

void card_free(struct card *card)
{
	pager_free(&card->pager);
	free(card);
}

static void load(struct card *card, const struct agent_info *agent)
{
	const struct change_count now = { agent->files, agent->added, agent->removed };
	const struct document_request request = { agent->id, DIFF_BASE, DIFF_LATEST, .seen = -1 };

	if (pager_is_loading(&card->pager) ||
	    (card->pager.document && memcmp(&now, &card->loaded, sizeof(now)) == 0 &&
	     card->unapplied == agent->unapplied))
		return;
	card->loaded = now;
	card->unapplied = agent->unapplied;
	pager_load(&card->pager, card->ui, &request, true);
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
	pen_cell(&pen, NAME_COLS, ROLE_MUTED, name);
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

void card_draw(struct card *card, const struct agent_info *agent, bool chosen,
               struct canvas *canvas, struct rect area)
{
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
	load(card, agent);
	if (card->pager.document)
		draw_files(card->pager.document, canvas, rect_inset(inside, 1, 0));
	if (!agent_state_is_end(agent->state))
		ui_redraw_in(card->ui, badge_spins(agent) ? THEME_SPINNER_MS : TICK_MS);
}

void card_hide(struct card *card)
{
	pager_free(&card->pager);
	card->area = (struct rect){ 0 };
}
