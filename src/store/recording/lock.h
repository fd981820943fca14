/*
 * How those who share a recording know of each other. The writer locks the first byte, and a
 * follower all that it has yet to read. The kernel lets go however they end.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Gives -1 and sets errno if there is another writer. */
int lock_as_writer(int fd);
void lock_release(int fd);
bool lock_has_writer(int fd);

/* OFFSET is 0 at first, and only grows. */
void lock_unread(int fd, int64_t offset);
bool lock_has_unread_before(int fd, int64_t offset);
