/*
 * The console's layout: agents listed by repository, beside the selected one's screen; or a grid of
 * screens; or one screen alone. It knows nothing of where agents and screens come from.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tui/canvas.h"
#include "tui/scroll.h"

struct agent_info;
struct board;
struct pen;
struct term;

enum board_layout {
	BOARD_LIST,
	BOARD_GRID,
	BOARD_ZOOM,
};

struct board_source {
	/*
	 * Called while drawing, for each screen in sight, with the room that it has. May give
	 * NULL. Of a screen that is too large, the part around its last output is shown.
	 */
	const struct term *(*screen)(void *context, const struct agent_info *agent, int cols,
	                             int rows);
	void *context;
	bool tabs; /* name the agent's other views on its panel */
	/* Optional: what the agent's work conflicts with, or NULL. */
	const char *(*conflict)(void *context, const struct agent_info *agent);
};

struct board *board_new(struct board_source source);
/* Accepts NULL. */
void board_free(struct board *board);

/*
 * Call it again whenever one comes or goes. The array is copied; the agents are borrowed until the
 * next call. The selection follows its agent's id.
 */
void board_set_agents(struct board *board, const struct agent_info *const *agents, size_t count);

/* NULL when there is no agent. */
const struct agent_info *board_selected(const struct board *board);
/* The agents in the order shown, from the one after the selected; NULL after that one itself. */
const struct agent_info *board_following(const struct board *board, size_t index);
void board_select(struct board *board, int64_t agent_id);
void board_move(struct board *board, enum motion motion);
/* Selects the agent whose row or screen was drawn at this cell. False if there is none. */
bool board_click(struct board *board, int x, int y);

enum board_layout board_layout(const struct board *board);
/* How many agents lie side by side. */
size_t board_columns(const struct board *board);
/* Changes to LAYOUT, or from it back to the list. */
void board_toggle(struct board *board, enum board_layout layout);

/* Shows that keys go to the selected screen, and its cursor. */
void board_focus(struct board *board, bool focused);
/* Where the selected screen's panel was last drawn. */
struct rect board_screen_panel(const struct board *board);

/* NOW_MS turns the spinners; gives whether one is in sight. */
bool board_draw(struct board *board, struct canvas *canvas, struct rect area, int64_t now_ms);
/* For the header, after drawing: "3 working · 1 waiting", the grid's page and the total cost. */
void board_summary(const struct board *board, struct pen *pen);
