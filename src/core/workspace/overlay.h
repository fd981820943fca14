/* What paddock needs to know of overlayfs, as an unprivileged user mounts it. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

struct error;
struct home;

/* Tries it in a sandbox. */
int overlay_probe(const struct home *home, struct error *err);

/* In an upper layer, a whiteout hides a name below, and an opaque directory all that is below. */
bool overlay_is_whiteout(const struct stat *st);
bool overlay_is_opaque(int dir_fd);

/* These give -1 and set errno. */
int overlay_add_whiteout(int dir_fd, const char *name);
int overlay_make_opaque(int dir_fd);
