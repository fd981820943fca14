/* Fuzzes the asciicast reader. The first byte chooses a header to put before the rest, or none. */
#include "base/buffer.h"
#include "replay_all.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const headers[] = {
		"",
		"{\"version\": 1, \"width\": 20, \"height\": 4,\n\"stdout\": [[0.5, \"",
		"{\"version\": 2, \"width\": 20, \"height\": 4}\n[1, \"o\", \"",
		"{\"version\": 3, \"term\": {\"cols\": 20, \"rows\": 4}}\n[1, \"r\", \"",
	};
	static const char *const endings[] = { "", "\"]]}", "\"]", "\"]" };
	if (size == 0)
		return 0;
	AUTO_BUFFER struct buffer file = { 0 };
	buffer_add_text(&file, headers[data[0] % COUNT_OF(headers)]);
	buffer_add(&file, data + 1, size - 1);
	buffer_add_text(&file, endings[data[0] % COUNT_OF(endings)]);
	replay_all(file.data, file.len, file.len);
	return 0;
}
