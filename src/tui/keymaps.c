#include "tui/keymaps.h"

#include <stddef.h>

#include "tui/help.h"
#include "tui/prompt.h"
#include "tui/ui.h"

const struct keymap *const keymaps[] = {
	&motion_keys, &global_keys, &prompt_keys, &help_keys, NULL,
};
