/*
 * emulator paddock|libvterm COLS ROWS FILE: prints the CPU seconds that one takes to read FILE.
 * paddock keeps its full history; libvterm, which has none, is spared that work.
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <vterm.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/file.h"
#include "core/term/term.h"

enum {
	READ_BYTES = 4096, /* what a pty gives at a time */
	FILE_BYTES_MAX = 1 << 30,
};

static void run_paddock(const struct buffer *input, int cols, int rows)
{
	AUTO_TERM struct term *term = term_new(cols, rows, TERM_HISTORY_ROWS);

	for (size_t at = 0; at < input->len; at += READ_BYTES)
		term_feed(term, input->data + at, MIN(input->len - at, READ_BYTES));
}

static void run_libvterm(const struct buffer *input, int cols, int rows)
{
	VTerm *term = vterm_new(rows, cols);
	VTermScreen *screen = vterm_obtain_screen(term);

	vterm_set_utf8(term, 1);
	vterm_screen_set_damage_merge(screen, VTERM_DAMAGE_SCROLL);
	vterm_screen_reset(screen, 1);
	for (size_t at = 0; at < input->len; at += READ_BYTES)
		vterm_input_write(term, input->data + at, MIN(input->len - at, READ_BYTES));
	vterm_free(term);
}

int main(int argc, char **argv)
{
	AUTO_BUFFER struct buffer input = { 0 };
	struct error err;

	if (argc != 5) {
		fprintf(stderr, "usage: emulator paddock|libvterm COLS ROWS FILE\n");
		return 2;
	}
	if (file_read(&input, AT_FDCWD, argv[4], FILE_BYTES_MAX, &err) < 0) {
		fprintf(stderr, "emulator: %s\n", err.message);
		return 1;
	}

	const int cols = (int)strtol(argv[2], NULL, 10);
	const int rows = (int)strtol(argv[3], NULL, 10);
	const clock_t start = clock();

	(strcmp(argv[1], "paddock") == 0 ? run_paddock : run_libvterm)(&input, cols, rows);
	printf("%f\n", (double)(clock() - start) / CLOCKS_PER_SEC);
	return 0;
}
