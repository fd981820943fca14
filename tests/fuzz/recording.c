/*
 * Fuzzes the readers of recordings. No mutation would get past the checksums, so the input is a
 * list of changes to the chunks of a sound recording, which are then summed again. Its first byte
 * says whether to break the framing instead, and whether the file is large enough to be read by
 * index.
 */
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "base/buffer.h"
#include "core/replay/recorder.h"
#include "replay_all.h"
#include "store/recording/chunk.h"

enum {
	CHUNKS_MAX = 128,
	CHANGE_BYTES = 4, /* chunk, place, what to do, byte */
	LARGE_BYTES = (1 << 20) + 1,
	BREAK_FRAMING = 1,
	BE_LARGE = 2,
};

static struct buffer sound;
static struct chunk chunks[CHUNKS_MAX];
static size_t chunk_count;
static struct anchor first_anchor;

static void record(int fd)
{
	AUTO_TERM struct term *term = term_new(20, 4, 10);
	struct recorder_options options = { term, .secrets = (const char *[]){ "secret", NULL } };
	struct recorder *recorder;
	struct error err;
	char long_text[MARK_TEXT_MAX] = { 0 };
	memset(long_text, 'x', sizeof(long_text) - 1);
	int result = recorder_open_fd(&recorder, fcntl(fd, F_DUPFD_CLOEXEC, 0), &options, &err);
	for (int i = 0; i < 50 && result == 0; i++) {
		static const char text[] = "a \033[31mb secret\r\n\xc3\xa9";
		result = recorder_mark(recorder, i * 500, i % MARK_KINDS, i, long_text, &err);
		if (i % 8 == 0)
			result |= recorder_output(recorder, i * 500, text, sizeof(text) - 1, &err);
		if (i % 15 == 0)
			result |= recorder_resize(recorder, i * 500, 21 + i, 5, &err);
	}
	require(result == 0 && recorder_seal(recorder, 30000, &err) == 0);
	recorder_free(recorder);
}

static void prepare(void)
{
	AUTO_FD int fd = memfd_create("sound", MFD_CLOEXEC);
	record(fd);
	require(fd_read_all(&sound, fd, LARGE_BYTES) == 0);
	bool has_index = false;
	for (size_t at = 0; at < sound.len; at += chunks[chunk_count++].size) {
		struct chunk *chunk = &chunks[chunk_count];
		require(chunk_count < CHUNKS_MAX);
		require(unpack_chunk(chunk, sound.data + at, sound.len - at, first_anchor.salt) ==
		        CHUNK_WHOLE);
		require(at > 0 || unpack_anchor(chunk->payload, &first_anchor));
		has_index |= chunk->type == CHUNK_INDEX;
	}
	require(has_index);
}

static void change(struct buffer *bytes, size_t start, size_t index, const uint8_t *data,
                   size_t size)
{
	for (; size >= CHANGE_BYTES; data += CHANGE_BYTES, size -= CHANGE_BYTES) {
		if (data[0] % chunk_count != index || bytes->len == start)
			continue;
		size_t at = start + (data[1] | (size_t)(data[2] >> 2) << 8) % (bytes->len - start);
		if (data[2] % 4 == 0)
			buffer_truncate(bytes, at);
		else if (data[2] % 4 == 1)
			buffer_add_byte(bytes, data[3]);
		else
			bytes->data[at] = (char)data[3];
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (chunk_count == 0)
		prepare();
	if (size == 0)
		return 0;

	AUTO_BUFFER struct buffer file = { 0 };
	for (size_t i = 0; i < chunk_count; i++) {
		const struct unpack *original = &chunks[i].payload;
		AUTO_BUFFER struct buffer payload = { 0 };
		size_t start = file.len;
		buffer_add(&payload, original->at, (size_t)(original->end - original->at));
		if (!(data[0] & BREAK_FRAMING))
			change(&payload, 0, i, data + 1, size - 1);
		pack_chunk(&file, chunks[i].type, first_anchor.salt, &payload);
		if (data[0] & BREAK_FRAMING)
			change(&file, start, i, data + 1, size - 1);
	}
	size_t padded_len = data[0] & BE_LARGE ? MAX(LARGE_BYTES, file.len) : file.len;
	bool played = replay_all(file.data, file.len, padded_len);
	require(played || size > CHANGE_BYTES);
	return 0;
}
