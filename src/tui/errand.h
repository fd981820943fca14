/*
 * One of paddock's own commands, run for the operator while the console goes on. Its label shows
 * above the hint line, and then the last thing it said, or its error.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct view;

struct errand_result {
	bool ok;
	const char *output;
	const char *errors;
};

struct errand_spec {
	const char *label;       /* "applying fix-login" */
	const char *const *args; /* after "paddock", ended by NULL */
	/* Optional. Not called if OWNER has closed by then; the command still runs to its end. */
	void (*done)(struct view *owner, const struct errand_result *result);
};

void errand_start(struct view *owner, const struct errand_spec *spec);
