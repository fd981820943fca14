/* What is to be known of JSON before it is parsed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/*
 * Whether TEXT has more than about MAX values. Parsed, "{}," takes eighty times its length, so a
 * limit on bytes alone bounds little.
 */
bool json_has_more_values(const char *text, size_t len, size_t max);
