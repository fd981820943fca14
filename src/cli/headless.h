/* Streams agents' output to stdout, from their recordings, until all of them have ended. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

struct agent_info;
struct client;
struct error;
struct id_list;

struct headless_options {
	FILE *stream;  /* NULL for stdout */
	bool labelled; /* each line carries the name, even with one agent */
	bool silent;   /* how each ended is left to the caller to say */
	/* Called, on the client's loop, when one of them changes. May be NULL. */
	void (*on_change)(struct client *client, const struct agent_info *agent);
};

/* CLIENT must follow the list. Gives the first exit status but 0, or what run() would. */
int headless_run(struct client *client, const struct id_list *agents,
                 const struct headless_options *options, struct error *err);
