/* Fuzzes the asciicast reader. The first byte chooses what is done with the rest, as a file. */
#include "fuzz/uses.h"

int fuzz_cast(const uint8_t *data, size_t size)
{
	if (size == 0)
		return 0;
	AUTO_FD int fd = memfd_create("cast", MFD_CLOEXEC);
	require(fd_write_all(fd, data + 1, size - 1) == 0);
	use_file(fd, data[0] % USES);
	return 0;
}
