/* The emulator beside a real tmux, on the same bytes: made up, and printed by real programs. */
#include "unit/term_support.h"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/process.h"
#include "core/term/state.h"

#define TMUX "LC_ALL=C.UTF-8 tmux -u -S socket -f tmux.conf "

enum {
	ROUNDS = 400,
	DEADLINE_MS = 60000,
};

static int enter(void **state)
{
	if (support_enter(state) < 0)
		return -1;
	sh("printf 'set -g status off\\nset -g default-shell /bin/sh\\nset -g history-limit "
	   "10000\\n' >tmux.conf;" TMUX "new-session -d -s keep sleep 600");
	return 0;
}

static int leave(void **state)
{
	sh(TMUX "kill-server");
	return support_leave(state);
}

/* Gives tmux's cursor and history size on one line, then its rows, with SGR. */
static const char *run_tmux(const struct buffer *input, int cols, int rows)
{
	const int64_t deadline = clock_now_ms() + DEADLINE_MS;
	struct error err;

	assert_ok(file_replace(AT_FDCWD, "input", input->data, input->len, 0600, &err), &err);
	sh(TMUX "new-session -d -s case -x %d -y %d "
	        "'stty raw -echo; cat input; printf \"\\033]2;all read\\007\"; exec sleep 600'",
	   cols, rows);
	while (strcmp(sh(TMUX "display -p -t case: '#{pane_title}'"), "all read\n") != 0)
		assert_true(clock_now_ms() < deadline);
	return sh(TMUX "display -p -t case: '#{cursor_x} #{cursor_y} #{history_size}' \\; "
	               "capture-pane -p -e -N -S - -t case: \\; kill-session -t case");
}

/* tmux prints cells as text and SGR, which a second term, of one row, turns back into cells. */
static void describe_capture(struct buffer *out, const char *capture, int cols, int skipped_rows)
{
	AUTO_TERM struct term *reader = term_after(cols, 1, "\033)0");

	for (int y = 0; *capture; y++) {
		const size_t len = strcspn(capture, "\n");

		feed(reader, "\r\0337\033[m\033[K\0338");
		term_feed(reader, capture, len);
		if (y >= skipped_rows)
			describe_rows(out, reader, 0, 1);
		capture += len + 1;
	}
}

static void assert_like_tmux(const struct buffer *input, int cols, int rows, bool with_history)
{
	AUTO_TERM struct term *term = term_new(cols, rows, TERM_HISTORY_ROWS);
	AUTO_BUFFER struct buffer ours = { 0 };
	AUTO_BUFFER struct buffer theirs = { 0 };
	char *rest;
	const int x = (int)strtol(run_tmux(input, cols, rows), &rest, 10);
	const int y = (int)strtol(rest, &rest, 10);
	const int history_rows = (int)strtol(rest, &rest, 10);

	term_feed(term, input->data, input->len);
	describe_rows(&ours, term, with_history ? -term_history_rows(term) : 0, rows);
	buffer_printf(&ours, "cursor %d,%d", term_cursor(term).x, term_cursor(term).y);
	describe_capture(&theirs, rest + 1, cols, with_history ? 0 : history_rows);
	buffer_printf(&theirs, "cursor %d,%d", x < cols ? x : cols - 1, y);
	if (strcmp(ours.data, theirs.data) != 0)
		fail_msg("after %s\nwe show\n%s\nand tmux\n%s", sh("cat -v input"), ours.data,
		         theirs.data);
}

/* In a piece, '#' stands for a small number and '%' for a colour's. */
static void add_piece(struct buffer *out, uint64_t *seed, const char *piece)
{
	for (; *piece; piece++) {
		if (*piece == '#' || *piece == '%')
			buffer_printf(out, "%u",
			              random_below(seed, *piece == '#' ? 8 : 240) +
			                      (*piece == '#' ? 0 : 16));
		else
			buffer_add_byte(out, *piece);
	}
}

static void compare_random(const char *const *pieces, size_t count, bool with_history)
{
	for (uint64_t round = 0; round < ROUNDS; round++) {
		AUTO_BUFFER struct buffer input = { 0 };
		uint64_t seed = round;

		for (int i = 0; i < 120; i++)
			add_piece(&input, &seed, pieces[random_below(&seed, (uint32_t)count)]);
		assert_like_tmux(&input, 17 + (int)round % 8, 8, with_history);
	}
}

/* The pieces keep clear of the corners in which tmux differs from xterm: see docs/terminal.md. */
static void scrolling_text_matches(UNUSED void **state)
{
	static const char *const pieces[] = {
		"word ",
		"a longer stretch of text",
		"é",
		"жук",
		"e\u0301",
		"漢字",
		"😀",
		"👩\u200d💻",
		"\t",
		"\r\n",
		"\r\n",
		"\n",
		"\033[m",
		"\033[1m",
		"\033[2m",
		"\033[3m",
		"\033[4m",
		"\033[7m",
		"\033[9m",
		"\033[22;24m",
		"\033[3#m",
		"\033[9#m",
		"\033[38;5;%m",
		"\033[38;2;%;%;%m",
		"\033[48;5;%mx\033[49m",
		"\033]8;;x\033\\\033]8;;\033\\",
		"\033_x\033\\",
	};

	compare_random(pieces, COUNT_OF(pieces), true);
}

static void moving_and_erasing_match(UNUSED void **state)
{
	static const char *const pieces[] = {
		"word ",
		"a longer stretch of text",
		"é",
		"0123456789",
		"\r",
		"\n",
		"\t",
		"x\b",
		"\033[#A",
		"\033[#B",
		"\033[#C",
		"\033[#D",
		"\033[#E",
		"\033[#F",
		"\033[1#G",
		"\033[#d",
		"\033[#;1#H",
		"\033[#;#H",
		"\033[#Z",
		"\033H",
		"\033[g",
		"\0337",
		"\0338",
		"\033D",
		"\033E",
		"\033M",
		"\033[K",
		"\033[1K",
		"\033[2K",
		"\033[J",
		"\033[1J",
		"\033[#X",
		"\033[#P",
		"\033[#G\033[3@",
		"\033[#L",
		"\033[#M",
		"\033[#S",
		"\033[#T",
		"\033[#Gr\033[#b",
		"\033[#G\033[4hins\033[4l",
		"\r\033[?7lmore than fits on any of the rows\033[?7h",
		"\033(0lqk\033(B",
		"\033[3#m",
		"\033[m",
		"\033[4#m\033[K\033[49m",
	};

	compare_random(pieces, COUNT_OF(pieces), false);
}

static void regions_and_screens_match(UNUSED void **state)
{
	static const char *const pieces[] = {
		"word ",
		"a longer stretch of text",
		"0123456789",
		"\r\n",
		"\r\n",
		"\n",
		"\033M",
		"\033M",
		"\033[#A",
		"\033[#B",
		"\033[#;#H",
		"\033[2;6r\033[H",
		"\033[1;5r\033[H",
		"\033[4;8r\033[H",
		"\033[r\033[H",
		"\033[?6h",
		"\033[?6l",
		"\033[#S",
		"\033[#T",
		"\033[2J",
		"\033[?6h\033[#H\033[L",
		"\033[?6h\033[#H\033[#M",
		"\033[?1049hother\r\nscreen\033[?1049l",
	};

	compare_random(pieces, COUNT_OF(pieces), false);
}

/* KEYS are typed, and the screen is compared as soon as it shows TEXT. */
struct step {
	const char *keys;
	const char *text;
};

static void await_text(struct term *term, int pty, struct buffer *output, const char *text)
{
	for (;;) {
		AUTO_BUFFER struct buffer screen = { 0 };
		AUTO_BUFFER struct buffer replies = { 0 };
		char bytes[4096];

		term_screen_text(term, &screen);
		if (strstr(screen.data, text) && term->parser.state == VT_IN_GROUND)
			return;

		const bool ready = poll(&(struct pollfd){ pty, POLLIN, 0 }, 1, DEADLINE_MS) == 1;
		const ssize_t len = ready ? read(pty, bytes, sizeof(bytes)) : 0;
		if (len <= 0)
			support_fail(text, screen.data, __FILE__, __LINE__);
		buffer_add(output, bytes, (size_t)len);
		term_feed(term, bytes, (size_t)len);
		term_take_replies(term, &replies);
		assert_int_equal(fd_write_all(pty, replies.data, replies.len), 0);
	}
}

static void compare_program(const char *command, const struct step *steps)
{
	AUTO_TERM struct term *term = term_new(80, 24, 0);
	AUTO_BUFFER struct buffer output = { 0 };
	AUTO_FD int pty = -1;

	sh("seq -f 'int line%%g = 1; /* 漢字 é */' 200 >file.c");

	const pid_t pid =
		forkpty(&pty, NULL, NULL, &(struct winsize){ .ws_row = 24, .ws_col = 80 });
	assert_true(pid >= 0);
	if (pid == 0) {
		execlp("env", "env", "TERM=xterm-256color", "LC_ALL=C.UTF-8", "sh", "-c", command,
		       NULL);
		_exit(127);
	}
	for (; steps->keys; steps++) {
		assert_int_equal(fd_write_all(pty, steps->keys, strlen(steps->keys)), 0);
		await_text(term, pty, &output, steps->text);
		assert_like_tmux(&output, 80, 24, false);
	}
	kill(pid, SIGKILL);
	process_wait(pid);
}

static void vim_matches(UNUSED void **state)
{
	static const struct step steps[] = {
		{ "", "line23 " },
		{ "\005\005\005", "line26 " },
		{ "\031ddOtyped 字\033", "typed 字" },
		{ ":vsplit\rG", "line200 " },
		{ ":qa!\r", "vim ended" },
		{ 0 },
	};

	compare_program("vim -u NONE -i NONE -N -n -c 'syntax on' -c 'set number cursorline' "
	                "file.c; echo vim ended",
	                steps);
}

static void less_matches(UNUSED void **state)
{
	static const struct step steps[] = {
		{ "", "line23 " },    { " ", "line46 " },
		{ "kkk", "line21 " }, { "/line15.\r", "line160 " },
		{ "G", "(END)" },     { 0 },
	};

	compare_program("exec less file.c", steps);
}

static void htop_matches(UNUSED void **state)
{
	static const struct step steps[] = {
		{ "", "F10" },
		{ "\033OQ", "Display options" },
		{ "\033[21~h", "Press any key" },
		{ 0 },
	};

	compare_program("exec htop -p $$", steps);
}

static void a_shell_matches(UNUSED void **state)
{
	static const struct step steps[] = {
		{ "", "ready>" },
		{ "cat file.c; printf '%090d\\n' 7\r", "007\nready>" },
		{ "echo a command so long that it does not fit on one row of the screen, and wraps "
		  "漢字",
		  "漢字\n" },
		{ "\001\033f inserted\033d\r", "\ninserted command" },
		{ "\022cat f", "search)`cat f'" },
		{ "\005\025clear; echo cleared $?\r", "cleared 0" },
		{ 0 },
	};

	compare_program("PS1='ready> ' exec bash --norc", steps);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(scrolling_text_matches, enter, leave),
		cmocka_unit_test_setup_teardown(moving_and_erasing_match, enter, leave),
		cmocka_unit_test_setup_teardown(regions_and_screens_match, enter, leave),
		cmocka_unit_test_setup_teardown(vim_matches, enter, leave),
		cmocka_unit_test_setup_teardown(less_matches, enter, leave),
		cmocka_unit_test_setup_teardown(htop_matches, enter, leave),
		cmocka_unit_test_setup_teardown(a_shell_matches, enter, leave),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
