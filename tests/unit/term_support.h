/* What the emulator's tests share. */
#pragma once

#include "unit/support.h"

#include "base/buffer.h"
#include "core/term/term.h"

void feed(struct term *term, const char *text);
/* A term with the usual history that has read TEXT. */
struct term *term_after(int cols, int rows, const char *text);

/* Rows FROM to before TO, a line each: their text, with "<fg,bg,attributes>" at each change. */
void describe_rows(struct buffer *out, const struct term *term, int from, int to);

/* Rows end in '|', or '+' if they wrap. Blank rows at the end are left out. */
#define assert_screen(term, expected) check_rows(term, 0, expected, __FILE__, __LINE__)
#define assert_history_and_screen(term, expected) \
	check_rows(term, -term_history_rows(term), expected, __FILE__, __LINE__)
void check_rows(const struct term *term, int from, const char *expected, const char *file,
                int line);

#define assert_cursor(term, at_x, at_y)                      \
	do {                                                 \
		assert_int_equal(term_cursor(term).x, at_x); \
		assert_int_equal(term_cursor(term).y, at_y); \
	} while (0)

#define pick(seed, array) ((array)[random_below(seed, COUNT_OF(array))])

/* Appends COUNT pieces of anything that a program might print, broken pieces included. */
void random_output(struct buffer *out, uint64_t *seed, int count);
