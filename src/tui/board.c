#include "tui/board.h"

#include <sys/param.h>

#include "tui/badge.h"
#include "tui/lineup.h"
#include "tui/panel.h"
#include "tui/tile.h"

enum {
	LIST_WIDTH_MAX = 48,
	SIDE_BY_SIDE_MIN = 64, /* in a narrower window the list is above the screen */
	TILE_WIDTH_MIN = 38,
	TILE_HEIGHT_MIN = 7,
};

struct board {
	struct board_source source;
	struct lineup lineup;
	int64_t selected_id;
	enum board_layout layout;
	bool focused;

	/* As last drawn. */
	struct rect area;
	struct rect screen_panel;
	size_t grid_cols, grid_rows;
};

struct board *board_new(struct board_source source)
{
	struct board *board = xcalloc(1, sizeof(*board));
	board->source = source;
	return board;
}

void board_free(struct board *board)
{
	if (board)
		lineup_free(&board->lineup);
	free(board);
}

static void select_index(struct board *board, size_t index)
{
	struct lineup *lineup = &board->lineup;
	lineup->selected = MIN(index, MAX(lineup->count, 1) - 1);
	board->selected_id = lineup->count ? lineup->entries[lineup->selected].agent->id : 0;
}

void board_select(struct board *board, int64_t agent_id)
{
	size_t index = board->lineup.selected;
	for (size_t i = 0; i < board->lineup.count; i++)
		if (board->lineup.entries[i].agent->id == agent_id)
			index = i;
	select_index(board, index);
}

void board_set_agents(struct board *board, const struct agent_info *const *agents, size_t count)
{
	lineup_arrange(&board->lineup, agents, count);
	board_select(board, board->selected_id);
}

const struct agent_info *board_selected(const struct board *board)
{
	return board->lineup.count ? board->lineup.entries[board->lineup.selected].agent : NULL;
}

const struct agent_info *board_following(const struct board *board, size_t index)
{
	const struct lineup *lineup = &board->lineup;
	if (index >= lineup->count)
		return NULL;
	return lineup->entries[(lineup->selected + 1 + index) % lineup->count].agent;
}

void board_move(struct board *board, enum motion motion)
{
	const size_t page = board->layout == BOARD_GRID ? board->grid_cols * board->grid_rows + 1
	                                                : (size_t)board->lineup.area.height;
	struct scroll scroll = { board->lineup.count, page, .cursor = board->lineup.selected };
	scroll_move(&scroll, motion == MOTION_WHEEL_UP     ? MOTION_UP
	                     : motion == MOTION_WHEEL_DOWN ? MOTION_DOWN
	                                                   : motion);
	select_index(board, scroll.cursor);
}

enum board_layout board_layout(const struct board *board)
{
	return board->layout;
}

size_t board_columns(const struct board *board)
{
	return board->layout == BOARD_GRID ? MAX(board->grid_cols, 1) : 1;
}

void board_toggle(struct board *board, enum board_layout layout)
{
	board->layout = board->layout == layout ? BOARD_LIST : layout;
}

void board_focus(struct board *board, bool focused)
{
	board->focused = focused;
}

struct rect board_screen_panel(const struct board *board)
{
	return board->screen_panel;
}

/* Chooses the columns that make the tiles most like a terminal in shape. */
static void plan_grid(struct board *board)
{
	const size_t count = board->lineup.count;
	const size_t cols_max = MAX(board->area.width / TILE_WIDTH_MIN, 1);
	const size_t rows_max = MAX(board->area.height / TILE_HEIGHT_MIN, 1);
	size_t best = 0;
	board->grid_cols = cols_max;
	board->grid_rows = rows_max;
	for (size_t cols = 1; cols <= MIN(cols_max, count); cols++) {
		const size_t rows = (count + cols - 1) / cols;
		const size_t size = MIN(board->area.width / cols, 4 * board->area.height / rows);
		if (rows <= rows_max && size > best) {
			best = size;
			board->grid_cols = cols;
			board->grid_rows = rows;
		}
	}
}

/* The place of entry INDEX; an empty one unless it is on the selected entry's page. */
static struct rect grid_place(const struct board *board, size_t index)
{
	const size_t page = board->grid_cols * board->grid_rows;
	if (!page || index / page != board->lineup.selected / page)
		return (struct rect){ 0 };
	const struct rect area = board->area;
	const int col = index % page % board->grid_cols;
	const int row = index % page / board->grid_cols;
	const int cols = MIN(board->grid_cols, board->lineup.count - (index - col));
	const int rows = board->grid_rows;
	const int x = area.width * col / cols;
	const int y = area.height * row / rows;
	return (struct rect){ area.x + x, area.y + y, area.width * (col + 1) / cols - x,
		              area.height * (row + 1) / rows - y };
}

bool board_click(struct board *board, int x, int y)
{
	size_t index = board->lineup.count;
	if (board->layout == BOARD_LIST)
		index = lineup_entry_at(&board->lineup, x, y);
	for (size_t i = 0; board->layout == BOARD_GRID && i < board->lineup.count; i++) {
		if (rect_contains(grid_place(board, i), x, y)) {
			index = i;
			board->screen_panel = grid_place(board, i);
		}
	}
	if (index < board->lineup.count)
		select_index(board, index);
	return index < board->lineup.count || rect_contains(board->screen_panel, x, y);
}

static bool draw_grid(struct board *board, struct canvas *canvas, int64_t now_ms)
{
	bool spins = false;
	plan_grid(board);
	for (size_t i = 0; i < board->lineup.count; i++) {
		const struct rect place = grid_place(board, i);
		const bool selected = i == board->lineup.selected;
		const struct tile tile = {
			.agent = board->lineup.entries[i].agent,
			.source = &board->source,
			.alone = true,
			.highlighted = selected,
			.focused = selected && board->focused,
		};
		if (!place.width)
			continue;
		if (selected)
			board->screen_panel = place;
		tile_draw(&tile, canvas, place, now_ms);
		spins |= badge_spins(tile.agent);
	}
	return spins;
}

bool board_draw(struct board *board, struct canvas *canvas, struct rect area, int64_t now_ms)
{
	board->area = area;
	board->screen_panel = (struct rect){ 0 };
	if (board->lineup.count == 0) {
		panel_placeholder(canvas, panel_draw(canvas, area, false), "no agents");
		return false;
	}
	if (board->layout == BOARD_GRID)
		return draw_grid(board, canvas, now_ms);

	const struct tile tile = {
		.agent = board_selected(board),
		.source = &board->source,
		.alone = board->layout == BOARD_ZOOM,
		.tabs = board->source.tabs,
		.highlighted = board->focused,
		.focused = board->focused,
	};
	bool spins = badge_spins(tile.agent);
	if (board->layout == BOARD_LIST) {
		const struct rect list =
			area.width >= SIDE_BY_SIDE_MIN
				? rect_cut_left(&area, MIN(area.width / 5 + 15, LIST_WIDTH_MAX))
				: rect_cut_top(&area, MAX(area.height / 3, 3));
		spins |= lineup_draw(&board->lineup, canvas, list, &board->source, now_ms);
	}
	board->screen_panel = area;
	tile_draw(&tile, canvas, area, now_ms);
	return spins;
}

static void write_page(const struct board *board, struct pen *pen)
{
	const size_t page = board->grid_cols * board->grid_rows;
	if (board->layout != BOARD_GRID || page == 0 || board->lineup.count <= page)
		return;
	AUTO_FREE char *text = xasprintf(" page %zu of %zu", board->lineup.selected / page + 1,
	                                 (board->lineup.count + page - 1) / page);
	pen_right(pen, ROLE_ACCENT, text);
}

void board_summary(const struct board *board, struct pen *pen)
{
	struct badge_tally tally = { 0 };
	int64_t cost = -1;
	for (size_t i = 0; i < board->lineup.count; i++) {
		const struct agent_info *agent = board->lineup.entries[i].agent;
		tally.states[badge_state(agent)]++;
		if (agent->cost_micro_usd >= 0)
			cost = MAX(cost, 0) + MIN(agent->cost_micro_usd, INT64_MAX >> 20);
	}
	if (cost >= 0) {
		pen_right(pen, ROLE_TEXT, badge_cost(cost).text);
		pen_column_right(pen, 2);
	}
	write_page(board, pen);
	badge_tally(pen, &tally);
}
