#include "core/sandbox/shim/setup.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/fields.h"
#include "core/sandbox/shim/procfs.h"

/* From <linux/landlock.h> of Linux 6.12, which few systems have yet. */
enum {
	LANDLOCK_ASK_VERSION = 1,
	LANDLOCK_VERSION_WITH_SCOPES = 6,
	LANDLOCK_ABSTRACT_SOCKETS = 1
};

struct landlock_rules {
	uint64_t files;
	uint64_t network;
	uint64_t scopes;
};

static int complain(const char *what, const char *name)
{
	fprintf(stderr, "cannot %s %s: %s\n", what, name, strerror(errno));
	return -1;
}

static void make_parents(const char *path)
{
	for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		AUTO_FREE char *parent = xstrndup(path, (size_t)(slash - path));

		mkdir(parent, 0700);
	}
}

static int write_seed(const char *path, mode_t mode, int bytes_fd, off_t start, off_t end)
{
	make_parents(path);

	AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);

	if (fd < 0)
		return errno == EEXIST ? 0 : complain("create", path);
	while (start < end) {
		if (sendfile(fd, bytes_fd, &start, (size_t)(end - start)) <= 0) {
			complain("write", path);
			/* In a directory that lasts, half a seed would be kept for good. */
			unlink(path);
			return -1;
		}
	}
	return 0;
}

static int write_seeds(const struct fields *fields, int bytes_fd)
{
	off_t start = 0, end = 0;

	for (struct field field = { 0 }; fields_next(fields, &field);) {
		const bool executable = strcmp(field.key, "executable-seed") == 0;

		if (strcmp(field.key, "seed-end") == 0) {
			start = end;
			end = strtoll(field.value, NULL, 10);
		} else if (executable || strcmp(field.key, "seed") == 0) {
			if (write_seed(field.value, executable ? 0700 : 0600, bytes_fd, start,
			               end) < 0)
				return -1;
		}
	}
	return 0;
}

/* Abstract sockets belong to a network namespace, and the host's include X11's and D-Bus's. */
static int shut_out_abstract_sockets(void)
{
	const struct landlock_rules rules = { .scopes = LANDLOCK_ABSTRACT_SOCKETS };

	if (syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_ASK_VERSION) <
	    LANDLOCK_VERSION_WITH_SCOPES)
		return 0;

	AUTO_FD int fd = (int)syscall(SYS_landlock_create_ruleset, &rules, sizeof(rules), 0);

	if (fd < 0 || syscall(SYS_landlock_restrict_self, fd, 0) < 0)
		return complain("shut out", "the host's abstract sockets");
	return 0;
}

int setup_receive(struct setup *out)
{
	AUTO_FIELDS struct fields fields = { 0 };
	struct wire_packet packet;
	struct wire_fds fds;

	if (wire_receive(&packet, &fds, WIRE_SHIM_FD) <= 0 || fds.count < 2)
		return complain("receive", "the setup");

	AUTO_FD int fields_fd = fds.items[0];
	AUTO_FD int seeds_fd = fds.items[1];

	if (wire_read_fields(&fields, fields_fd) < 0)
		return complain("read", "the setup");
	*out = (struct setup){ .processes = fields_get_int(&fields, "processes", 0),
		               .rlimit = (rlim_t)fields_get_int(&fields, "rlimit", 0) };
	for (size_t i = 2; i < fds.count; i++)
		out->cgroups.items[out->cgroups.count++] = fds.items[i];
	if (fields_get_int(&fields, "root", 1) && procfs_confine() < 0)
		return complain("confine", "/proc");
	if (fields_get_int(&fields, "host-network", 0) && shut_out_abstract_sockets() < 0)
		return -1;
	return write_seeds(&fields, seeds_fd);
}
