/* Resizing and reflow. */
#include "unit/term_support.h"

#include <string.h>

static void lines_rewrap_and_the_cursor_follows(UNUSED void **state)
{
	AUTO_TERM struct term *term = term_after(10, 6, "0123456789abc\r\n$ ");

	term_resize(term, 4, 6);
	assert_history_and_screen(term, "0123+4567+89ab+c|$");
	assert_cursor(term, 2, 4);
	term_resize(term, 20, 6);
	feed(term, "ls");
	assert_history_and_screen(term, "0123456789abc|$ ls");
}

static void a_cursor_inside_a_line_stays_on_its_character(UNUSED void **state)
{
	AUTO_TERM struct term *term = term_after(10, 4, "0123456789abc\033[1;6H\0337\033[2;2H");

	term_resize(term, 4, 4);
	feed(term, "B\0338F");
	assert_screen(term, "0123+4F67+89aB+c");
}

static void a_cursor_at_the_end_of_a_full_row_still_wraps(UNUSED void **state)
{
	AUTO_TERM struct term *term = term_after(10, 4, "01234567");

	term_resize(term, 4, 4);
	feed(term, "8");
	assert_screen(term, "0123+4567+8");
}

static void wide_and_joined_characters_move_whole(UNUSED void **state)
{
	AUTO_TERM struct term *term = term_after(5, 6, "ab漢字e\u0301\r\n");

	term_resize(term, 3, 6);
	assert_screen(term, "ab+漢+字e\u0301");
	term_resize(term, 9, 6);
	assert_screen(term, "ab漢字e\u0301");
	term_resize(term, 1, 9);
	assert_screen(term, "a+b+\ufffd+ +\ufffd+ +e\u0301");
}

static void a_coloured_margin_makes_no_new_rows(UNUSED void **state)
{
	AUTO_TERM struct term *term = term_after(10, 4, "\033[44mab\033[K\033[m\r\nc");
	AUTO_BUFFER struct buffer rows = { 0 };

	term_resize(term, 4, 4);
	describe_rows(&rows, term, 0, 2);
	assert_string_equal(rows.data, "<0,1000004,0>ab  |\nc   |\n");
}

static void rows_go_to_the_history_and_come_back(UNUSED void **state)
{
	AUTO_TERM struct term *term = term_after(10, 5, "1\r\n2\r\n3\r\n4");

	term_resize(term, 10, 4);
	assert_screen(term, "1|2|3|4");
	term_resize(term, 10, 2);
	assert_screen(term, "3|4");
	assert_history_and_screen(term, "1|2|3|4");
	term_resize(term, 10, 3);
	assert_screen(term, "2|3|4");
	assert_cursor(term, 1, 2);
}

static void what_was_cleared_does_not_come_back(UNUSED void **state)
{
	AUTO_TERM struct term *term = term_after(10, 2, "1\r\n2\r\n3\033[H\033[2J$");

	term_resize(term, 20, 8);
	assert_screen(term, "$");
	assert_history_and_screen(term, "1|2|3|$");
}

static void the_cursor_never_leaves_the_screen(UNUSED void **state)
{
	AUTO_TERM struct term *term = term_after(10, 5, "1\r\n2\r\n3\r\n4\r\n5\033[2H");

	term_resize(term, 10, 2);
	assert_history_and_screen(term, "1|2|3");
	assert_cursor(term, 0, 0);
}

static void the_main_screen_reflows_behind_the_alternate(UNUSED void **state)
{
	AUTO_TERM struct term *term = term_after(10, 3, "0123456\033[?1049h\033[Habc漢字\033[2;3r");

	term_resize(term, 4, 4);
	assert_screen(term, "abc");
	feed(term, "\033[?1049l!\r\n\n\n");
	assert_history_and_screen(term, "0123+456!");
	assert_int_equal(term_history_rows(term), 1);
}

static void sizes_are_clamped(UNUSED void **state)
{
	AUTO_TERM struct term *term = term_new(-3, 0, -1);

	assert_int_equal(term_cols(term) * term_rows(term), 1);
	term_resize(term, 1 << 30, 1 << 30);
	assert_int_equal(term_cols(term), TERM_COLS_MAX);
	assert_int_equal(term_rows(term), TERM_ROWS_MAX);
}

static void any_resizes_and_back_restore_text_and_style(UNUSED void **state)
{
	static const char *const pieces[] = { "a",        "some words", " x",
		                              "漢字",     "e\u0301",    "\r\n",
		                              "\033[31m", "\033[m",     "\033[1;44mz\033[m" };

	for (uint64_t round = 0; round < 100; round++) {
		AUTO_TERM struct term *term = term_new(23, 6, TERM_HISTORY_ROWS);
		AUTO_BUFFER struct buffer before = { 0 };
		AUTO_BUFFER struct buffer after = { 0 };
		uint64_t seed = round;

		for (int i = 0; i < 200; i++)
			feed(term, pick(&seed, pieces));
		feed(term, "\r\n$");
		describe_rows(&before, term, -term_history_rows(term), term_cursor(term).y + 1);
		for (int i = 0; i < 5; i++) {
			const int cols = 2 + (int)random_below(&seed, 40);

			term_resize(term, cols, 1 + (int)random_below(&seed, 12));
		}
		term_resize(term, 23, 6);
		describe_rows(&after, term, -term_history_rows(term), term_cursor(term).y + 1);
		assert_string_equal(after.data, before.data);
		assert_int_equal(term_cursor(term).x, 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lines_rewrap_and_the_cursor_follows),
		cmocka_unit_test(a_cursor_inside_a_line_stays_on_its_character),
		cmocka_unit_test(a_cursor_at_the_end_of_a_full_row_still_wraps),
		cmocka_unit_test(wide_and_joined_characters_move_whole),
		cmocka_unit_test(a_coloured_margin_makes_no_new_rows),
		cmocka_unit_test(rows_go_to_the_history_and_come_back),
		cmocka_unit_test(what_was_cleared_does_not_come_back),
		cmocka_unit_test(the_cursor_never_leaves_the_screen),
		cmocka_unit_test(the_main_screen_reflows_behind_the_alternate),
		cmocka_unit_test(sizes_are_clamped),
		cmocka_unit_test(any_resizes_and_back_restore_text_and_style),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
