/* Key tables. One table gives dispatch, the names for rebinding, the hint line and the help. */
#pragma once

#include <stdbool.h>

struct config;
struct error;
struct key_event;
struct view;

struct binding {
	const char *keys;   /* the default: key names with spaces between, "j down" */
	const char *action; /* its name under `keys:`, which rebinds it in every table */
	const char *help;
	void (*run)(struct view *view);
	const char *hint; /* a word for the hint line, which is cut from its end; or NULL */
	bool (*applies)(const struct view *view); /* NULL: always; else no key or hint if false */
	bool (*hinted)(const struct view *view);  /* NULL: whenever it applies */
};

struct keymap {
	const char *title;              /* in the help and the manual */
	const struct binding *bindings; /* ended by { 0 } */
};

/*
 * Puts CONFIG's keys in force; NULL puts the defaults back. Fails on an unknown key, an action that
 * none of MAPS (ended by NULL) has, and a key that would do two things.
 */
int keymap_configure(const struct config *config, const struct keymap *const *maps,
                     struct error *err);

/* The binding that EVENT sets off in VIEW, or NULL. */
const struct binding *keymap_find(const struct keymap *map, const struct view *view,
                                  const struct key_event *event);

/* The keys in force, with spaces between. */
const char *keymap_keys(const struct binding *binding);

struct key_label {
	char text[32];
};

/* The first key of ACTION in MAP, for a sentence that tells what to press. */
struct key_label keymap_label(const struct keymap *map, const char *action);
