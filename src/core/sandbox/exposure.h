/* The policy: what a sandbox sees of the host's files. */
#pragma once

struct error;
struct identity;
struct layout;
struct sandbox_spec;

/* Paddock's own corner of every sandbox. */
#define EXPOSURE_OWN_DIR "/paddock"

/* Fills the zeroed *OUT, unsettled. It borrows from SPEC, and is to be freed after a failure too.
 */
int exposure_plan(struct layout *out, const struct sandbox_spec *spec,
                  const struct identity *identity, struct error *err);
