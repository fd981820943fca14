/*
 * Fuzzes the emulator and the plain filter. The first three bytes choose the size and what the rest
 * is: output, in which NUL and two more bytes make a resize; or changes to a saved state or frame.
 */
#include <limits.h>
#include <string.h>
#include <sys/param.h>

#include "base/buffer.h"
#include "base/error.h"
#include "core/term/plain.h"
#include "core/term/term.h"
#include "fuzz/targets.h"

enum {
	HISTORY_ROWS = 20
};

/* Whatever came before, cells are whole and harmless, and the state can be saved and loaded. */
static void check_sound(const struct term *term)
{
	const int cols = term_cols(term);
	AUTO_FREE struct term_cell *cells = xcalloc((size_t)cols, sizeof(*cells));
	AUTO_BUFFER struct buffer saved = { 0 };
	AUTO_TERM struct term *loaded = NULL;
	struct error err;

	for (int y = -term_history_rows(term); y < term_rows(term); y++) {
		term_read_row(term, y, cells);
		for (int x = 0; x < cols; x += cells[x].width) {
			require(cells[x].width > 0 && x + cells[x].width <= cols);
			require((uint8_t)cells[x].text[0] >= ' ' && !strchr(cells[x].text, '\033'));
		}
	}
	require(term_cursor(term).x < cols && term_cursor(term).y < term_rows(term));
	term_save(term, INT_MAX, &saved);
	require(term_load(&loaded, saved.data, saved.len, &err) == 0);
}

static void update_mirror(struct term *mirror, struct term *term, uint64_t *stamp)
{
	AUTO_BUFFER struct buffer frame = { 0 };
	AUTO_BUFFER struct buffer text = { 0 };
	AUTO_BUFFER struct buffer mirrored = { 0 };
	struct error err;

	if (term_encode_frame(term, stamp, &frame))
		require(term_apply_frame(mirror, frame.data, frame.len, &err) == 0);
	term_screen_text(term, &text);
	term_screen_text(mirror, &mirrored);
	require_equal(&text, &mirrored);
}

static void reload(struct term **term, struct buffer *saved)
{
	struct error err;

	term_save(*term, INT_MAX, saved);
	term_free(*term);
	require(term_load(term, saved->data, saved->len, &err) == 0);
}

static void try_output(int cols, int rows, const uint8_t *data, size_t size)
{
	AUTO_TERM struct term *whole = term_new(cols, rows, HISTORY_ROWS);
	AUTO_TERM struct term *bytewise = term_new(cols, rows, HISTORY_ROWS);
	AUTO_TERM struct term *mirror = term_new(1, 1, 0);
	uint64_t stamp = 0;

	for (size_t at = 0; at < size;) {
		const size_t end = at + strnlen((const char *)data + at, size - at);
		AUTO_BUFFER struct buffer first = { 0 };
		AUTO_BUFFER struct buffer second = { 0 };

		term_feed(whole, data + at, end - at);
		for (; at < end; at++)
			term_feed(bytewise, data + at, 1);
		update_mirror(mirror, whole, &stamp);
		term_save(whole, INT_MAX, &first);
		reload(&bytewise, &second);
		require_equal(&first, &second);
		at += 3;
		if (at <= size) {
			term_resize(whole, data[at - 2] % 48, data[at - 1] % 8);
			term_resize(bytewise, data[at - 2] % 48, data[at - 1] % 8);
		}
	}
	check_sound(whole);
}

static void try_plain(enum plain_mode mode, const uint8_t *data, size_t size)
{
	struct plain *plain = plain_new(mode);
	AUTO_BUFFER struct buffer whole = { 0 };
	AUTO_BUFFER struct buffer bytewise = { 0 };

	plain_feed(plain, data, size, &whole);
	plain_finish(plain, &whole);
	for (size_t at = 0; at < size; at++)
		plain_feed(plain, data + at, 1, &bytewise);
	plain_finish(plain, &bytewise);
	plain_free(plain);
	require_equal(&whole, &bytewise);
	for (size_t at = 0; at < whole.len; at++) {
		const char *text = whole.data + at;

		if (*text == '\033' && mode == PLAIN_STYLED)
			require(text[1] == '[' && text[2 + strspn(text + 2, "0123456789;")] == 'm');
		else
			require((uint8_t)*text >= ' ' || *text == '\n' || *text == '\t');
	}
}

/* DATA is laid over sound bytes with XOR, so that even short inputs get deep into the format. */
static void try_stored(int cols, int rows, bool frame, const uint8_t *data, size_t size)
{
	static const char output[] =
		"\033]0;t\a漢e\u0301\033[31mred\n\n\n\n\n\n\n\n\033[42mx\033[1;2";
	AUTO_TERM struct term *term = term_new(cols, rows, HISTORY_ROWS);
	AUTO_TERM struct term *loaded = NULL;
	AUTO_BUFFER struct buffer stored = { 0 };
	struct error err;

	term_feed(term, output, strlen(output));
	if (frame)
		term_encode_frame(term, &(uint64_t){ 0 }, &stored);
	else
		term_save(term, INT_MAX, &stored);

	/* An exact copy, so that the sanitizer sees a read of one byte too many. */
	const size_t len = MAX(size, stored.len);
	AUTO_FREE uint8_t *bytes = xcalloc(len, 1);
	memcpy(bytes, stored.data, stored.len);
	for (size_t at = 0; at < size; at++)
		bytes[at] ^= data[at];

	if (frame)
		term_apply_frame(term, bytes, len, &err);
	else
		term_load(&loaded, bytes, len, &err);

	struct term *result = loaded ? loaded : term;
	term_feed(result, output, strlen(output));
	term_resize(result, rows, cols);
	check_sound(result);
}

int fuzz_term(const uint8_t *data, size_t size)
{
	if (size < 3)
		return 0;

	const int kind = data[0] % 8;
	const int cols = data[1] % 48;
	const int rows = data[2] % 8;

	if (kind < 2)
		try_stored(cols, rows, kind == 1, data + 3, size - 3);
	else if (kind < 4)
		try_plain(kind == 2 ? PLAIN_TEXT : PLAIN_STYLED, data + 3, size - 3);
	else
		try_output(cols, rows, data + 3, size - 3);
	return 0;
}
