#include "unit/term_support.h"

#include <string.h>

void feed(struct term *term, const char *text)
{
	term_feed(term, text, strlen(text));
}

struct term *term_after(int cols, int rows, const char *text)
{
	struct term *term = term_new(cols, rows, TERM_HISTORY_ROWS);

	feed(term, text);
	return term;
}

void describe_rows(struct buffer *out, const struct term *term, int from, int to)
{
	AUTO_FREE struct term_cell *cells = xcalloc((size_t)term_cols(term), sizeof(*cells));

	for (int y = from; y < to; y++) {
		struct term_style style = { 0 };

		term_read_row(term, y, cells);
		for (int x = 0; x < term_cols(term); x++) {
			if (cells[x].width > 0 &&
			    memcmp(&style, &cells[x].style, sizeof(style)) != 0) {
				style = cells[x].style;
				buffer_printf(out, "<%x,%x,%x>", style.fg, style.bg,
				              style.attributes);
			}
			buffer_add_text(out, cells[x].text);
		}
		buffer_add_text(out, "|\n");
	}
}

void check_rows(const struct term *term, int from, const char *expected, const char *file, int line)
{
	AUTO_BUFFER struct buffer rows = { 0 };

	for (int y = from; y < term_rows(term); y++)
		buffer_add_byte(&rows, term_row_text(term, y, &rows) ? '+' : '|');
	while (rows.len > 0 && rows.data[rows.len - 1] == '|')
		buffer_truncate(&rows, rows.len - 1);
	_assert_string_equal(rows.data, expected, file, line);
}

static void random_csi(struct buffer *out, uint64_t *seed)
{
	static const char *const finals[] = { "@", "A", "B", "C", "D", "E",  "F", "G",
		                              "H", "H", "I", "J", "K", "L",  "M", "P",
		                              "S", "T", "X", "Z", "b", "c",  "d", "g",
		                              "h", "l", "n", "r", "t", " q", "$p" };

	buffer_printf(out, "\033[%u", random_below(seed, 7));
	if (random_below(seed, 2))
		buffer_printf(out, ";%u", random_below(seed, 30));
	buffer_add_text(out, pick(seed, finals));
}

static void random_sgr(struct buffer *out, uint64_t *seed)
{
	static const char *const leads[] = { "",           "",           "38;5;",      "48;5;",
		                             "38;2;1;22;", "48;2;255;;", "38:2::3:4:", "38;2;",
		                             "58;5;",      "4:",         "00",         "38;",
		                             "38;7;" };

	buffer_add_text(out, "\033[");
	for (uint32_t left = random_below(seed, 4); left > 0; left--) {
		buffer_add_text(out, pick(seed, leads));
		buffer_printf(out, "%u", random_below(seed, random_below(seed, 2) ? 50 : 300));
		buffer_add_text(out, left > 1 ? ";" : "");
	}
	buffer_add_byte(out, 'm');
}

void random_output(struct buffer *out, uint64_t *seed, int count)
{
	static const char *const texts[] = {
		"a",      " ",      "word ",  "a line of more than sixteen bytes ",
		"\r\n",   "\r\n",   "\r\n",   "\n",
		"\r",     "\t",     "\b",     "é",
		"жук",    "漢",     "字かな", "😀",
		"\u0301", "\ufe0f", "\u200d", "👩\u200d💻",
		"─"
	};
	static const char *const oddities[] = { "\a",
		                                "\016",
		                                "\017",
		                                "\030",
		                                "\177",
		                                "\033",
		                                "\033[",
		                                "\033[1;",
		                                "\033[?",
		                                "\0337",
		                                "\0338",
		                                "\033D",
		                                "\033E",
		                                "\033H",
		                                "\033M",
		                                "\033c",
		                                "\033#8",
		                                "\033(0",
		                                "\033(B",
		                                "\033)0",
		                                "\033=",
		                                "\033[!p",
		                                "\033[>5u",
		                                "\033[<u",
		                                "\033[?u",
		                                "\033[>4;2m",
		                                "\033[22t",
		                                "\033[23t",
		                                "\033]0;tïtle\a",
		                                "\033]2;cut",
		                                "\033\\",
		                                "\033]11;?\033\\",
		                                "\033]7501;state=blocked:msg=aGk=\a",
		                                "\033P$qm\033\\",
		                                "\033_hidden",
		                                "\xe6\xbc",
		                                "\xf0\x9f\x98",
		                                "\xed\xa0\x80",
		                                "\xe0\x81\x81",
		                                "\xc1\x81",
		                                "\xc2\x9b",
		                                "\xf4\x90\x80\x80",
		                                "\xfe",
		                                "\xff" };
	static const int modes[] = { 1, 6, 7, 7, 25, 47, 1000, 1006, 1048, 1049, 2004, 2026 };

	for (int i = 0; i < count; i++) {
		const uint32_t kind = random_below(seed, 20);

		if (kind < 12) {
			buffer_add_text(out, pick(seed, texts));
		} else if (kind < 14) {
			random_sgr(out, seed);
		} else if (kind < 17) {
			random_csi(out, seed);
		} else if (kind < 19) {
			buffer_add_text(out, pick(seed, oddities));
		} else if (random_below(seed, 2)) {
			buffer_printf(out, "\033[?%d", pick(seed, modes));
			buffer_add_byte(out, "hl"[random_below(seed, 2)]);
		} else {
			buffer_add_byte(out, (int)random_below(seed, 256));
		}
	}
}
