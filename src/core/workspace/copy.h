/* Copying files. These give -1 and leave the cause in errno. */
#pragma once

#include <stdint.h>

/* The first SIZE bytes, or all if there are fewer. Shares blocks where it can, and keeps holes. */
int copy_contents(int from_fd, int to_fd, int64_t size);

/* A regular file, with its modification time. TO appears whole or not at all. */
int copy_file(int from_dir_fd, const char *from, int to_dir_fd, const char *to);

/* A hard link where that is allowed, else a copy. Never use it for what an agent can write. */
int copy_or_link(int from_dir_fd, const char *from, int to_dir_fd, const char *to);

/* A file, or a directory with its regular files and subdirectories, each through COPY_ONE. */
int copy_tree(int from_dir_fd, const char *from, int to_dir_fd, const char *to,
              int (*copy_one)(int from_dir_fd, const char *from, int to_dir_fd, const char *to));
