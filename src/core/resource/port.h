/* How a command reaches resources and the cache: it reads the tables, and the keeper writes them.
 */
#pragma once

struct client;
struct db;
struct error;
struct fields;
struct home;
struct progress;

/* Borrows everything. */
struct resource_port {
	const struct home *home;
	struct db *db;
	/* Returns once keeper_handle() has dealt with REQUEST. */
	int (*send)(void *context, const struct fields *request, struct error *err);
	void *context;

	/* send() in two halves. They may be NULL. */
	int (*begin)(void *context, const struct fields *request, struct error *err);
	int (*finish)(void *context, struct error *err);
};

/* Through CLIENT, with blocking calls: so never from within its loop. */
int resource_port_open(struct resource_port *out, struct client *client, struct error *err);
/* The same after client_open(). The caller closes *CLIENT, also after a failure. */
int resource_port_connect(struct resource_port *out, struct client **client,
                          const struct progress *progress, struct error *err);

/* Sends the request named OPERATION, with NAME and MEMBER unless they are NULL: see keeper.h. */
int resource_port_ask(const struct resource_port *port, const char *operation, const char *name,
                      const char *member, struct error *err);
