/*
 * The operator's programs outside the system directories. Each is shown with the parts of its
 * installation that it needs to run, and never with the settings and credentials beside them.
 */
#pragma once

struct layout;

/* Shows what is on PATH, and PROGRAMS (names or paths, ended by NULL; may be NULL). */
void toolchain_show(struct layout *layout, const char *const *programs);
