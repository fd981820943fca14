/* The kernel's signs that memory is short. Watching them costs nothing until one comes. */
#pragma once

#include <stdint.h>

struct event_base;
struct pressure;

struct pressure_sources {
	int psi_fd;        /* raises POLLPRI when tasks stall for memory; -1 if there is none */
	char *events_path; /* a cgroup's memory.events, which need not exist */
};

/* Those of this process, given where proc and cgroup2 are mounted. */
struct pressure_sources pressure_find_sources(const char *proc_dir, const char *cgroup_dir);

/* Takes SOURCES over, and calls HOOK on BASE at each sign from those that work. */
struct pressure *pressure_watch(struct event_base *base, struct pressure_sources sources,
                                void (*hook)(void *context), void *context);
/* Accepts NULL. */
void pressure_free(struct pressure *pressure);

/* Of this process; 0 if it cannot be read. */
int64_t pressure_rss_bytes(void);
