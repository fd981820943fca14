/* Which agents' work would conflict, worked out in the background and never by polling. */
#pragma once

#include <stdint.h>

struct client;
struct conflicts;
struct ui;

struct conflicts *conflicts_new(struct ui *ui, struct client *client);
void conflicts_free(struct conflicts *conflicts);

/* The list of agents has changed. */
void conflicts_update(struct conflicts *conflicts);
/* The operator is here, and may have edited their own tree. */
void conflicts_touch(struct conflicts *conflicts);

/* A sentence, or NULL. It lives until the loop runs. */
const char *conflicts_of(const struct conflicts *conflicts, int64_t agent_id);
