/*
 * The supervisor's side of resources and the boundary cache: it does every write to their tables,
 * keeps the cache within its limits, and sheds it under memory pressure.
 */
#pragma once

#include <stdint.h>

struct db;
struct error;
struct event_base;
struct fields;
struct home;
struct keeper;
struct strlist;

/* Hears of a failure that no client is waiting for, once until the cache works again. */
typedef void keeper_report_fn(void *context, const struct error *err);

/* Sweeps the cache now, and on a timer. Never fails: the cache is only a cache. Borrows all. */
struct keeper *keeper_new(struct event_base *base, struct db *db, const struct home *home,
                          keeper_report_fn *report, void *context);
/* Stops watching memory. The kernel takes some 10 ms over that, so a quit does it early. */
void keeper_wind_down(struct keeper *keeper);
/* Accepts NULL. Call it before closing the database. */
void keeper_free(struct keeper *keeper);

/*
 * Carries out one MSG_RESOURCE. Answer the client with ERR or an empty success. By its operation:
 *
 *   add {name, path | url, ref, subpath}   remove {name}   link, unlink {name, member}
 *   lookups {a struct batch}               prune           clear
 */
int keeper_handle(struct keeper *keeper, const struct fields *request, struct error *err);

/*
 * Clears the entries under a plan's BOUNDARIES (host paths). Call it when the plan starts and
 * when it completes, however it ends, a crash included; and outside any transaction.
 */
void keeper_clear_plan(struct keeper *keeper, const struct strlist *boundaries);

/*
 * The hook for memory pressure: frees SQLite's page cache, and drops the older half of the entries,
 * but never the newest SPARED.
 */
void keeper_shed(struct keeper *keeper, int64_t spared);
