#include "core/worker/typist.h"

#include <string.h>
#include <sys/queue.h>

#include "core/term/key.h"
#include "core/term/term.h"
#include "core/worker/pump.h"
#include "core/worker/report.h"

/* Agents take an Enter that comes right after a paste for a part of it. */
enum {
	SUBMIT_DELAY_MS = 300
};

/* There is at most one for each client. */
struct letter {
	STAILQ_ENTRY(letter) link;
	uint32_t peer;
	char *text;
};

struct typist {
	struct worker *worker;
	STAILQ_HEAD(, letter) letters;
	struct event *submit_timer; /* pending while the first letter is pasted */
	bool behind;                /* the agent had not read it all when the timer last fired */
};

static void drop_first(struct typist *typist)
{
	struct letter *letter = STAILQ_FIRST(&typist->letters);

	STAILQ_REMOVE_HEAD(&typist->letters, link);
	free(letter->text);
	free(letter);
}

static int type(const struct worker *worker, const struct key_event *event, struct error *err)
{
	AUTO_BUFFER struct buffer bytes = { 0 };

	key_encode(&bytes, event, term_modes(worker->term));
	return pump_write(worker->pump, bytes.data, bytes.len, err);
}

static void submit(struct typist *typist)
{
	static const struct key_event enter = { .type = INPUT_KEY, .key.code = KEYCODE_ENTER };
	const uint32_t peer = STAILQ_FIRST(&typist->letters)->peer;
	struct error err;

	if (type(typist->worker, &enter, &err) < 0)
		report_refusal(typist->worker, peer, &err);
	else
		report(typist->worker, MSG_REPLY, peer, NULL);
	drop_first(typist);
}

static void paste_next(struct typist *typist)
{
	const struct worker *worker = typist->worker;

	while (!STAILQ_EMPTY(&typist->letters) && !evtimer_pending(typist->submit_timer, NULL)) {
		const struct letter *letter = STAILQ_FIRST(&typist->letters);
		const struct key_event paste = { .type = INPUT_PASTE,
			                         .text = letter->text,
			                         .len = strlen(letter->text) };
		struct error err;

		if (*letter->text && type(worker, &paste, &err) < 0) {
			report_refusal(worker, letter->peer, &err);
			drop_first(typist);
		} else if (*letter->text && term_modes(worker->term)->bracketed_paste) {
			loop_arm(typist->submit_timer, SUBMIT_DELAY_MS);
		} else {
			submit(typist);
		}
	}
}

static void on_submit_timer(LOOP_CALLBACK(context))
{
	struct typist *typist = context;
	const bool was_behind = typist->behind;

	/* The delay counts from when the last of the paste went in. */
	typist->behind = pump_backlog(typist->worker->pump) > 0;
	if (typist->behind || was_behind) {
		loop_arm(typist->submit_timer, SUBMIT_DELAY_MS);
		return;
	}
	submit(typist);
	paste_next(typist);
}

struct typist *typist_new(struct worker *worker)
{
	struct typist *typist = xcalloc(1, sizeof(*typist));

	typist->worker = worker;
	STAILQ_INIT(&typist->letters);
	typist->submit_timer = loop_timer(worker->base, on_submit_timer, typist);
	return typist;
}

void typist_free(struct typist *typist)
{
	while (!STAILQ_EMPTY(&typist->letters))
		drop_first(typist);
	loop_drop(&typist->submit_timer);
	free(typist);
}

void typist_send(struct typist *typist, uint32_t peer, const char *text)
{
	struct letter *letter = xcalloc(1, sizeof(*letter));

	letter->peer = peer;
	letter->text = xstrdup(text);
	STAILQ_INSERT_TAIL(&typist->letters, letter, link);
	paste_next(typist);
}
