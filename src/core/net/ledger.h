/* Tells the operator of the proxy's decisions, at a rate that an agent cannot turn into a flood. */
#pragma once

#include "core/net/endpoint.h"
#include "store/log.h"

enum {
	LEDGER_BURST = 100 /* lines of each outcome, before they are rationed */
};

struct event_base;
struct ledger;

enum net_outcome {
	NET_ALLOWED,
	NET_FAILED, /* allowed, and not reached */
	NET_DENIED,
	NET_UNHEARD, /* denied, for want of an answer */
};

struct ledger_events {
	void (*on_line)(void *context, enum log_level level, const char *text);
	/* What is still denied for want of an answer has changed. TEXT is empty for nothing. */
	void (*on_warning)(void *context, const char *text);
	void *context;
};

struct ledger *ledger_new(struct event_base *base, const struct ledger_events *events);
void ledger_add(struct ledger *ledger, enum net_outcome outcome, const struct endpoint *target,
                const char *why);
/* First tells how many lines it has held back. Accepts NULL. */
void ledger_free(struct ledger *ledger);
