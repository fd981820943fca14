#include "store/recording/lock.h"

#include <errno.h>
#include <fcntl.h>

static int set(int fd, short type, int64_t start, int64_t len)
{
	struct flock lock = { .l_type = type, .l_start = start, .l_len = len };
	return fcntl(fd, F_OFD_SETLK, &lock);
}

static bool is_locked(int fd, int64_t start, int64_t len)
{
	struct flock lock = { .l_type = F_WRLCK, .l_start = start, .l_len = len };
	return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

int lock_as_writer(int fd)
{
	/* A file system without locks can still hold a recording. */
	return set(fd, F_WRLCK, 0, 1) < 0 && (errno == EAGAIN || errno == EACCES) ? -1 : 0;
}

void lock_release(int fd)
{
	set(fd, F_UNLCK, 0, 0);
}

bool lock_has_writer(int fd)
{
	return is_locked(fd, 0, 1);
}

void lock_unread(int fd, int64_t offset)
{
	if (offset > 1)
		set(fd, F_UNLCK, 1, offset - 1);
	else
		set(fd, F_RDLCK, 1, 0);
}

bool lock_has_unread_before(int fd, int64_t offset)
{
	return offset > 1 && is_locked(fd, 1, offset - 1);
}
