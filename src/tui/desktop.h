/* What reaches the operator's desktop through the terminal on stdout. */
#pragma once

#include <stddef.h>

enum {
	DESKTOP_COPY_MAX = 1024 * 1024
};

/* Sets the clipboard with OSC 52, and inside tmux its buffer too. */
void desktop_copy(const char *text, size_t len);

/* Rings the bell and sends a notification. Of TEXT, only letters, digits and " .,:_-" are sent. */
void desktop_notify(const char *text);
