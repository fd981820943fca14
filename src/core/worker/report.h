/* What a worker tells the supervisor, and through it a client. */
#pragma once

#include "core/agent/gate.h"
#include "core/worker/state.h"
#include "store/log.h"

/* BODY may be NULL, and PEER 0. */
void report(const struct worker *worker, enum message_type type, uint32_t peer,
            const struct fields *body);
/* A message with one pair. */
void report_pair(const struct worker *worker, enum message_type type, const char *key,
                 const char *value);
void report_bytes(const struct worker *worker, enum message_type type, uint32_t peer,
                  const struct buffer *bytes);

/* The worker never judges an error: the supervisor's gate does, by ERR's own time. */
void report_fault(const struct worker *worker, enum fault_kind kind, const char *operation,
                  const struct error *err);

void report_refusal(const struct worker *worker, uint32_t peer, const struct error *err);

void report_log(const struct worker *worker, enum log_level level, const char *event,
                const char *format, ...) __attribute__((format(printf, 4, 5)));
