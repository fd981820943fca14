#include "tui/replay/finder.h"

#include "base/error.h"
#include "base/fields.h"
#include "core/job.h"
#include "core/replay/archive.h"
#include "core/replay/search.h"
#include "tui/ui.h"
#include "tui/view.h"

void finder_clear(struct finder *finder)
{
	job_cancel(take_ptr(&finder->job));
	hits_free(&finder->hits);
	xstrset(&finder->text, NULL);
}

bool finder_set(struct finder *finder, const char *text)
{
	AUTO_FREE char *copy = xstrdup(text);
	struct error err;
	finder_clear(finder);
	if (needle_init(&finder->needle, copy, &err) < 0) {
		ui_say(finder->owner->ui, ROLE_BAD, "%s", err.message);
		return false;
	}
	finder->text = take_ptr(&copy);
	finder->hits.limit = SEARCH_HITS_DEFAULT;
	return true;
}

/* A job has none of our descriptors, so it opens everything again. */
static int search(void *context, struct fields *result, UNUSED const struct progress *progress,
                  struct error *err)
{
	struct finder *finder = context;
	const struct replay_target *target = finder->target;
	AUTO_ARCHIVE struct archive archive = { 0 };
	AUTO_REPLAY struct replay *replay = NULL;
	if ((!target || !target->path) &&
	    archive_load(&archive, ui_home(finder->owner->ui), err) < 0)
		return -1;
	if (target && replay_open(&replay, &archive, target, err) < 0)
		return -1;
	if ((replay ? search_replay(&finder->hits, replay, &finder->needle, err)
	            : search_archive(&finder->hits, &archive, &finder->needle, err)) < 0)
		return -1;
	hits_encode(result, &finder->hits);
	return 0;
}

static void on_done(void *context, const struct fields *result, const struct error *err)
{
	struct finder *finder = context;
	finder->job = NULL;
	ui_redraw(finder->owner->ui);
	if (err) {
		ui_say(finder->owner->ui, ROLE_BAD, "%s", err->message);
		return;
	}
	hits_decode(&finder->hits, result);
	if (finder->done)
		finder->done(finder->owner);
}

void finder_start(struct finder *finder, const struct replay_target *target)
{
	struct ui *ui = finder->owner->ui;
	struct job_spec spec = { .run = search, .done = on_done, .context = finder };
	struct error err;
	finder->target = target;
	if (job_start(&finder->job, ui_base(ui), &spec, &err) < 0)
		ui_say(ui, ROLE_BAD, "%s", err.message);
}

static bool mark_row(const struct finder *finder, struct canvas *canvas, struct rect row)
{
	AUTO_BUFFER struct buffer text = { 0 };
	AUTO_FREE size_t *starts = xcalloc((size_t)row.width, sizeof(*starts));
	const struct cell *cells = canvas_row(canvas, row.y) + row.x;
	for (int x = 0; x < row.width; x++) {
		starts[x] = cells[x].width || x == 0 ? text.len : starts[x - 1];
		if (cells[x].width)
			buffer_add_text(&text, cells[x].text[0] ? cells[x].text : " ");
	}

	const struct needle *needle = &finder->needle;
	size_t at = 0;
	int x = 0;
	for (; (at += needle_find(needle, buffer_text(&text) + at, text.len - at)) < text.len;
	     at += needle->len)
		for (; x < row.width && starts[x] < at + needle->len; x++)
			if (starts[x] >= at)
				canvas_tint(canvas, (struct rect){ row.x + x, row.y, 1, 1 },
				            theme_style(ROLE_MATCH));
	return x > 0;
}

bool finder_mark(const struct finder *finder, struct canvas *canvas, struct rect area)
{
	bool found = false;
	for (int y = 0; finder->text && area.width > 0 && y < area.height; y++)
		found |= mark_row(finder, canvas,
		                  (struct rect){ area.x, area.y + y, area.width, 1 });
	return found;
}
