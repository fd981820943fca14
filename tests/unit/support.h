/* What every unit test needs: cmocka, a scratch directory, a shell and seeded random numbers. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

/* Fails with ERR's message if CALL gives a negative number. */
#define assert_ok(call, err)                                                     \
	do {                                                                     \
		if ((call) < 0)                                                  \
			support_fail(#call, (err)->message, __FILE__, __LINE__); \
	} while (0)

#define assert_contains(text, part) support_contains(text, part, __FILE__, __LINE__)

/* Runs a test in a new, empty current directory that holds its HOME and PADDOCK_HOME. */
#define scratch_test(test) cmocka_unit_test_setup_teardown(test, support_enter, support_leave)

/* The absolute path of NAME in that directory. It lives until the test ends. */
const char *scratch_path(const char *name);

/* Runs a shell script, which must succeed, and gives its output, which lives until the test ends.
 */
const char *sh(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A number below BOUND. The same *SEED gives the same sequence everywhere. */
uint32_t random_below(uint64_t *seed, uint32_t bound);

int support_enter(void **state);
int support_leave(void **state);
_Noreturn void support_fail(const char *what, const char *why, const char *file, int line);
void support_contains(const char *text, const char *part, const char *file, int line);
