/* What a sandbox's owner and its shim say to each other, over a SOCK_SEQPACKET pair. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct fields;

enum {
	WIRE_SHIM_FD = 3,
	WIRE_FDS_MAX = 4,
	WIRE_PROGRAMS_MAX = 64
};

/* What can be long travels as a file of struct fields, so that every packet has one size. */
enum wire_type {
	/* To the shim. */
	WIRE_SETUP,  /* fds: fields, the seeds' bytes, the cgroup files that programs join */
	WIRE_SPAWN,  /* id; fds: fields, then those of 0, 1 and 2 whose bit is set in value */
	WIRE_SIGNAL, /* id; value: the signal */
	WIRE_SOCKET, /* value: the family; fds: where to send WIRE_OPENED */

	/* From it. */
	WIRE_READY,    /* fds: its root directory */
	WIRE_TERMINAL, /* id; fds: the master */
	WIRE_STARTED,  /* id */
	WIRE_FAILED,   /* id; step; value: errno */
	WIRE_EXITED,   /* id; value: the wait status; time_ns */
	WIRE_CROWDED,  /* there were more processes than the setup allows */
	WIRE_OPENED,   /* value: errno; or fds: the socket */
};

/* How far a program got. */
enum wire_step {
	WIRE_STEP_TERMINAL,
	WIRE_STEP_LIMITS,
	WIRE_STEP_DIRECTORY,
	WIRE_STEP_EXEC,
};

struct wire_packet {
	int32_t type;
	int32_t id;
	int32_t step;
	int32_t value;
	int64_t time_ns;
};

struct wire_fds {
	int items[WIRE_FDS_MAX];
	size_t count;
};

/* These give -1 and leave the cause in errno. */

/* FDS may be NULL, and stay the caller's. */
int wire_send(int socket_fd, const struct wire_packet *packet, const struct wire_fds *fds);
/* Gives 1, 0 at the end of the stream, or EPROTO for anything but one whole packet. */
int wire_receive(struct wire_packet *packet, struct wire_fds *fds, int socket_fd);
void wire_close_fds(struct wire_fds *fds);

/* Gives a file in memory that holds BYTES, to be read from its start. */
int wire_file(const void *bytes, size_t len);
int wire_read_fields(struct fields *out, int fd);
