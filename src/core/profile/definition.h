/* One profile as it is written, read and checked. docs/profiles.md describes the keys. */
#pragma once

#include "base/strlist.h"

struct error;
struct node;

struct definition {
	char *install;
	struct strlist search;
	struct strlist command, resume;
	struct strlist keys, variables, hosts;
	struct strlist state, copy, seeds, rules;
	char *conversation_files, *conversation_id;

	char *events_format;
	struct strlist events_command, events_resume;

	struct strlist login_command, login_shared, login_private;
	char *login_proof;
};

#define AUTO_DEFINITION CLEANUP(definition_free)

/* PROFILES is that section of config.yaml, or NULL. Release *OUT, zeroed at first, either way. */
int definition_load(struct definition *out, const struct node *profiles, const char *name,
                    struct error *err);
void definition_free(struct definition *definition);

/* Refuses a slip in any of PROFILES. One that is only there to be merged need not be whole. */
int definition_check_all(const struct node *profiles, struct error *err);

/* Adds the name of every profile. */
void definition_list(struct strlist *out, const struct node *profiles);
