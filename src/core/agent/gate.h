/* The one place that decides whether an error is the echo of our own kill, a crash, or neither. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct error;

/* Where an error arose. ENOENT from a sandbox is not ENOENT from a program that is missing. */
enum fault_kind {
	FAULT_STREAM,  /* on the way to a sandbox, a worker or one of its jobs */
	FAULT_FATAL,   /* elsewhere, and the agent cannot go on */
	FAULT_TROUBLE, /* elsewhere, and it can */
};

/* When each flag was set, by clock_now_ns(); 0 if it is not. */
struct gate {
	int64_t shutdown_ns;
	int64_t stop_ns; /* the agent's own */
};

enum gate_verdict {
	GATE_RACE,  /* log it, and show nothing */
	GATE_CRASH, /* the agent has crashed */
	GATE_ERROR, /* report it, whatever the flags */
};

/* Whether a flag was set by TIME_NS. */
bool gate_expects(const struct gate *gate, int64_t time_ns);

/* Judges ERR by when it happened, however much later it is heard of. */
enum gate_verdict gate_judge(const struct gate *gate, enum fault_kind kind,
                             const struct error *err);
