/* The filter for headless output. */
#include "unit/term_support.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "core/term/plain.h"

#define CSI "\033["

static char *filter(enum plain_mode mode, const char *bytes, size_t len, size_t step)
{
	struct plain *plain = plain_new(mode);
	struct buffer out = { 0 };

	for (size_t at = 0; at < len; at += step)
		plain_feed(plain, bytes + at, MIN(step, len - at), &out);
	plain_finish(plain, &out);
	plain_free(plain);
	return buffer_take(&out);
}

static void assert_filters(enum plain_mode mode, const char *input, const char *expected)
{
	AUTO_FREE char *text = filter(mode, input, strlen(input), strlen(input));

	assert_string_equal(text, expected);
}

static void text_passes_and_controls_do_not(UNUSED void **state)
{
	assert_filters(PLAIN_TEXT, "a\tb  \r\n\r\r\n漢e\u0301\nend", "a\tb  \n\n漢e\u0301\nend");
	assert_filters(PLAIN_TEXT,
	               CSI "1;31ma\a\033]0;title\a\033]52;c;aGk=\033\\" CSI "6n\033cb\xc2\x9b",
	               "ab");
	assert_filters(PLAIN_TEXT, "a\xffz\xe6\xbc", "a\ufffdz\ufffd");
}

static void redrawn_lines_become_new_lines(UNUSED void **state)
{
	assert_filters(PLAIN_TEXT, "\r10%\r" CSI "K99%\r\ndone\r", "10%\n99%\ndone");
	assert_filters(PLAIN_TEXT, "old" CSI "Gnew" CSI "Aup", "old\nnew\n   up");
}

static void cursor_moves_keep_words_apart(UNUSED void **state)
{
	assert_filters(PLAIN_TEXT, "a" CSI "2Cb" CSI "8Gc" CSI "5C\r\n", "a  b   c\n");
	assert_filters(PLAIN_TEXT, CSI "2;1Ha" CSI "2;4Hb" CSI "3;2Hc", "a  b\n c");
}

static void styles_are_rewritten_line_by_line(UNUSED void **state)
{
	assert_filters(PLAIN_STYLED,
	               "a" CSI "1m" CSI "31mb\r\nc" CSI "md" CSI "2J" CSI "48:2::1:2:3me",
	               "a" CSI "0;1;31mb" CSI "0m\n" CSI "0;1;31mc" CSI "0md" CSI
	               "0;48;2;1;2;3me" CSI "0m");
	assert_filters(PLAIN_STYLED, CSI ">4;2ma" CSI "7m", "a");
}

static void assert_safe(const char *text, bool styled)
{
	AUTO_BUFFER struct buffer rest = { 0 };

	for (; *text; text++) {
		if (styled && text_starts_with(text, CSI)) {
			text += 2 + strspn(text + 2, "0123456789;");
			assert_int_equal(*text, 'm');
		} else if (*text != '\n' && *text != '\t') {
			buffer_add_byte(&rest, *text);
		}
	}

	AUTO_FREE char *scrubbed = text_scrub(xstrdup(buffer_text(&rest)));
	assert_string_equal(scrubbed, buffer_text(&rest));
}

static void any_output_comes_out_safe_however_it_is_split(UNUSED void **state)
{
	for (uint64_t round = 0; round < 400; round++) {
		const enum plain_mode mode = round % 2 ? PLAIN_STYLED : PLAIN_TEXT;
		AUTO_BUFFER struct buffer input = { 0 };
		uint64_t seed = round;

		random_output(&input, &seed, 200);

		AUTO_FREE char *whole = filter(mode, input.data, input.len, input.len);
		AUTO_FREE char *split = filter(mode, input.data, input.len, 1 + round / 2 % 5);
		assert_string_equal(split, whole);
		assert_safe(whole, mode == PLAIN_STYLED);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(text_passes_and_controls_do_not),
		cmocka_unit_test(redrawn_lines_become_new_lines),
		cmocka_unit_test(cursor_moves_keep_words_apart),
		cmocka_unit_test(styles_are_rewritten_line_by_line),
		cmocka_unit_test(any_output_comes_out_safe_however_it_is_split),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
