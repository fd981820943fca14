/* Keeps one sandbox's caps by the best method at hand, and notices when one strikes. */
#pragma once

#include <stdint.h>

struct error;
struct event_base;
struct limiter;
struct limits;
struct wire_fds;

/* ON_STRIKE comes at most once, from the loop or from limiter_check(). */
struct limiter *limiter_new(struct event_base *base, const struct limits *limits,
                            void (*on_strike)(void *context, const char *reason), void *context);

/* What each program must do to come under the caps: join these, and set this RLIMIT_NPROC if any.
 */
void limiter_add_join_fds(const struct limiter *limiter, struct wire_fds *fds);
int64_t limiter_rlimit(const struct limiter *limiter);

/* Starts watching the sandbox whose root is ROOT_FD, before anything runs in it. */
int limiter_watch(struct limiter *limiter, int root_fd, const char *home, struct error *err);

/* Looks now, or soon. */
void limiter_check(struct limiter *limiter);
void limiter_note_activity(struct limiter *limiter);

/* Only once the sandbox is gone. Accepts NULL. */
void limiter_free(struct limiter *limiter);
