/* The hosts to which the operator has answered "always": a file of lines for each repository. */
#pragma once

#include "core/net/endpoint.h"

struct error;

/* REPOSITORY is its path or URL. */
char *always_file(const char *state_dir, const char *repository);

/* Reads FILE anew, since other agents add to it. One that is missing or damaged allows nothing. */
bool always_has(const char *file, const struct endpoint *endpoint);
int always_add(const char *file, const char *repository, const struct endpoint *endpoint,
               struct error *err);
