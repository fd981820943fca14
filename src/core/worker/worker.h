/* The process that runs one agent: its workspaces, sandbox, terminal and recording. */
#pragma once

enum {
	WORKER_CHANNEL_FD = 3
};

/* `paddock __worker NAME`, as the leader of its own process group. Gives the exit status. */
int worker_main(void);
