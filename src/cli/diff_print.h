/* A diff for people to read. A terminal acts on nothing in it but our own colours. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct diff;
struct error;

/* Both print the included files only. */
int diff_print_lines(struct diff *diff, bool colour, struct error *err);
int diff_print_stat(struct diff *diff, bool colour, struct error *err);

/* Notes on stderr each path of the workspaces that DIFF cannot have, and counts them. */
size_t diff_print_omitted(const struct diff *diff);
