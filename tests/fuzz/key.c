/* Fuzzes key input. Two bytes choose the agent's modes; the rest is typed, NUL being a pause. */
#include <string.h>

#include "base/buffer.h"
#include "core/term/key.h"
#include "core/term/term.h"
#include "fuzz/targets.h"

static void on_event(void *context, const struct key_event *event)
{
	const struct term_modes *modes = context;
	AUTO_BUFFER struct buffer bytes = { 0 };
	size_t escapes = 0;
	struct key key;

	key_encode(&bytes, event, modes);
	for (size_t i = 0; i < bytes.len; i++)
		escapes += bytes.data[i] == '\033';
	if (event->type == INPUT_PASTE)
		require(escapes == (modes->bracketed_paste ? 2 : 0));
	if (event->type == INPUT_KEY)
		require(key_from_name(&key, key_name(event->key).text));
}

int fuzz_key(const uint8_t *data, size_t size)
{
	if (size < 2)
		return 0;

	struct term_modes modes = {
		.kitty_flags = data[0] % 32,
		.modify_other_keys = data[0] / 32 % 3,
		.bracketed_paste = data[1] & 1,
		.application_cursor = data[1] & 2,
		.mouse_sgr = data[1] & 4,
		.focus_events = data[1] & 128,
		.alternate_screen = data[0] & 128,
		.alternate_scroll = data[1] & 64,
		.newline = data[1] & 128,
		.mouse = (enum term_mouse)(data[1] / 8 % (TERM_MOUSE_MOTION + 1)),
	};
	AUTO_FREE char *name = xstrndup((const char *)data + 2, size - 2);
	struct key_parser *parser = key_parser_new(on_event, &modes);
	struct key key;

	key_from_name(&key, name);
	for (size_t at = 2; at < size; at++) {
		if (data[at] == 0 && key_parser_wait_ms(parser) >= 0)
			key_parser_expire(parser);
		else
			key_parser_feed(parser, data + at, 1);
	}
	key_parser_expire(parser);
	require(key_parser_wait_ms(parser) < 0);
	key_parser_free(parser);
	return 0;
}
