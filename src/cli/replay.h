/* What the commands that read recordings share. */
#pragma once

struct replay;

/* Says on stderr what REPLAY is known to lack. */
void replay_print_gaps(const struct replay *replay);
