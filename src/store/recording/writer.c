#include "store/recording/writer.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <zstd.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/fault.h"
#include "base/fd.h"
#include "base/units.h"
#include "store/recording/lock.h"

enum {
	BLOCK_OUTPUT_BYTES = 512 << 10, /* what a seek has to emulate */
	/* A slow block ends sooner, so that damage costs little, once its keyframe has paid off. */
	SLOW_BLOCK_MS = 2000,
	SLOW_BLOCK_BYTES = 2 << 10,
	SLOW_BLOCK_KEYFRAMES = 8,
	PENDING_MAX = 16 << 10, /* for each of timings, marks and index entries */
	INDEX_SPAN_MIN = 64 << 10,
	INDEX_SPAN_MAX = 4 << 20,
	CAP_MIN = 256 << 10,
	CAP_SLICES = 8,
	CUTS_MAX = 4 * CAP_SLICES,
};

/* The marks and index entries that go with chunks which are not in the file yet. */
struct pending {
	struct buffer output;
	struct buffer timings;
	int64_t first_ms;
	int64_t timed_ms;  /* of the last entry in timings */
	size_t timed_len;  /* how much of the output they cover */
	int64_t latest_ms; /* of the rest */
	struct buffer marks;
	struct buffer mark_entries;
};

struct writer {
	int fd;
	int64_t size;
	int64_t head_size;    /* of the first anchor, which the cap never drops */
	struct anchor anchor; /* the next one; its position counts all output */
	ZSTD_CCtx *zstd;
	struct pending pending;
	struct buffer payload;
	struct buffer chunks;

	bool has_block;
	int64_t block_offset;
	int64_t block_ms;
	int64_t block_position;
	int64_t keyframe_size;

	struct buffer entries; /* for the next index */
	int64_t activity_ms;
	int64_t activity_end_ms;
	int64_t activity_bytes;

	int64_t stored_position;
	int64_t failed_ms;
	int failure;

	int64_t max_bytes;
	int64_t cuts[CUTS_MAX]; /* blocks from which the recording can stand alone, oldest first */
	size_t cut_count;
	struct buffer carried[2]; /* the latest state and checkpoint */
};

struct writer *writer_new(int fd, const struct anchor *identity, int64_t max_bytes)
{
	struct writer *writer = xcalloc(1, sizeof(*writer));
	writer->fd = fd;
	writer->anchor = *identity;
	writer->max_bytes =
		max_bytes ? MIN(MAX(max_bytes, CAP_MIN), CHUNK_NUMBER_MAX) : CHUNK_NUMBER_MAX;

	/* The window and the hash table are nearly all of zstd's memory: some 400 KiB. */
	writer->zstd = xcheck(ZSTD_createCCtx());
	ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel, 1);
	ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_windowLog, CHUNK_WINDOW_LOG);
	ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_hashLog, 13);
	return writer;
}

void writer_free(struct writer *writer)
{
	/* A forked child may still share the descriptor. */
	lock_release(writer->fd);
	fd_close(&writer->fd);
	ZSTD_freeCCtx(writer->zstd);
	buffer_free(&writer->pending.output);
	buffer_free(&writer->pending.timings);
	buffer_free(&writer->pending.marks);
	buffer_free(&writer->pending.mark_entries);
	buffer_free(&writer->payload);
	buffer_free(&writer->chunks);
	buffer_free(&writer->entries);
	for (size_t i = 0; i < COUNT_OF(writer->carried); i++)
		buffer_free(&writer->carried[i]);
	free(writer);
}

/* All of CHUNKS or none. */
static int append(int fd, int64_t size, const struct buffer *chunks, struct error *err)
{
	int code = fault_point("recording.write");
	for (size_t done = 0; !code && done < chunks->len;) {
		ssize_t wrote =
			pwrite(fd, chunks->data + done, chunks->len - done, size + (off_t)done);
		if (wrote >= 0)
			done += (size_t)wrote;
		else if (errno != EINTR)
			code = errno;
	}
	if (!code)
		return 0;
	if (ftruncate(fd, size) < 0)
		return error_code(err, code,
		                  "cannot write the recording, which ends in half a chunk");
	return error_code(err, code, "cannot write the recording");
}

static int write_chunks(struct writer *writer, int64_t time_ms, struct error *err)
{
	int result = append(writer->fd, writer->size, &writer->chunks, err);
	if (result == 0) {
		writer->size += (int64_t)writer->chunks.len;
	} else if (!writer->failure) {
		writer->failure = err->code;
		writer->failed_ms = time_ms;
	}
	writer->has_block &= result == 0;
	buffer_truncate(&writer->chunks, 0);
	return result;
}

static void add_payload(struct writer *writer, enum chunk_type type)
{
	pack_chunk(&writer->chunks, type, writer->anchor.salt, &writer->payload);
	buffer_truncate(&writer->payload, 0);
}

static void add_compressed(struct writer *writer, enum chunk_type type, const void *bytes,
                           size_t len)
{
	size_t room = ZSTD_compressBound(len) + 64;
	ZSTD_inBuffer in = { bytes, len, 0 };
	ZSTD_outBuffer out = { buffer_reserve(&writer->payload, room), room, 0 };
	/* With that much room, only a lack of memory keeps it from finishing. */
	if (ZSTD_compressStream2(writer->zstd, &out, &in, ZSTD_e_flush) != 0)
		xcheck(NULL);
	buffer_commit(&writer->payload, out.pos);
	add_payload(writer, type);
}

static void close_timing(struct pending *pending)
{
	if (pending->timed_len == pending->output.len)
		return;
	pack_number(&pending->timings, (int64_t)(pending->output.len - pending->timed_len));
	pack_number(&pending->timings, pending->latest_ms - pending->timed_ms);
	pending->timed_len = pending->output.len;
	pending->timed_ms = pending->latest_ms;
}

static void close_activity(struct writer *writer)
{
	if (writer->activity_bytes == 0)
		return;
	pack_number(&writer->entries, INDEX_ACTIVITY);
	pack_number(&writer->entries, writer->activity_ms);
	pack_number(&writer->entries, writer->activity_end_ms - writer->activity_ms);
	pack_number(&writer->entries, writer->activity_bytes);
	writer->activity_bytes = 0;
}

static void count_stored(struct writer *writer, int64_t len)
{
	if (writer->pending.first_ms - writer->activity_ms >= CHUNK_ACTIVITY_MS)
		close_activity(writer);
	if (writer->activity_bytes == 0)
		writer->activity_ms = writer->pending.first_ms;
	writer->activity_end_ms = writer->pending.latest_ms;
	writer->activity_bytes += len;
	writer->stored_position += len;
}

static void clear_output(struct pending *pending)
{
	buffer_truncate(&pending->output, 0);
	buffer_truncate(&pending->timings, 0);
	pending->timed_len = 0;
	pending->timed_ms = 0;
}

int writer_flush(struct writer *writer, struct error *err)
{
	struct pending *pending = &writer->pending;
	int64_t len = (int64_t)pending->output.len;
	if (!writer->has_block || (len == 0 && pending->marks.len == 0))
		return 0;

	if (len > 0) {
		close_timing(pending);
		buffer_add(&writer->payload, pending->timings.data, pending->timings.len);
		pack_number(&writer->payload, 0);
		add_compressed(writer, CHUNK_OUTPUT, pending->output.data, pending->output.len);
		clear_output(pending);
	}
	buffer_add(&writer->chunks, pending->marks.data, pending->marks.len);
	if (write_chunks(writer, len > 0 ? pending->first_ms : pending->latest_ms, err) < 0)
		return -1;

	if (len > 0)
		count_stored(writer, len);
	buffer_add(&writer->entries, pending->mark_entries.data, pending->mark_entries.len);
	buffer_truncate(&pending->marks, 0);
	buffer_truncate(&pending->mark_entries, 0);
	return 0;
}

int writer_output(struct writer *writer, int64_t time_ms, const void *bytes, size_t len,
                  struct error *err)
{
	struct pending *pending = &writer->pending;
	int result = 0;
	assert(len <= CHUNK_RAW_MAX);
	if (pending->output.len + len > CHUNK_RAW_MAX || pending->timings.len > PENDING_MAX)
		result = writer_flush(writer, err);
	writer->anchor.position += (int64_t)len;
	if (!writer->has_block)
		return result;

	if (pending->output.len == 0)
		pending->first_ms = time_ms;
	else if (time_ms != pending->latest_ms)
		close_timing(pending);
	pending->latest_ms = time_ms;
	buffer_add(&pending->output, bytes, len);
	return 0;
}

/* Queues the packed mark in the payload. */
static void queue_mark(struct writer *writer, bool carried)
{
	struct pending *pending = &writer->pending;
	pack_chunk(&pending->marks, carried ? CHUNK_CARRIED_MARK : CHUNK_MARK, writer->anchor.salt,
	           &writer->payload);
	pack_number(&pending->mark_entries, carried ? INDEX_CARRIED_MARK : INDEX_MARK);
	buffer_add(&pending->mark_entries, writer->payload.data, writer->payload.len);
	buffer_truncate(&writer->payload, 0);
}

int writer_mark(struct writer *writer, const struct mark *mark, struct error *err)
{
	if (mark->kind == MARK_STATE || mark->kind == MARK_CHECKPOINT) {
		struct buffer *carried = &writer->carried[mark->kind == MARK_CHECKPOINT];
		buffer_truncate(carried, 0);
		pack_mark(carried, mark);
	}
	/* While nothing can be written, the oldest marks give way. */
	if (writer->pending.marks.len > PENDING_MAX) {
		buffer_truncate(&writer->pending.marks, 0);
		buffer_truncate(&writer->pending.mark_entries, 0);
	}
	if (writer->pending.output.len == 0)
		writer->pending.latest_ms = mark->time_ms;
	pack_mark(&writer->payload, mark);
	queue_mark(writer, false);
	return writer->pending.marks.len > PENDING_MAX ? writer_flush(writer, err) : 0;
}

bool writer_has_block(const struct writer *writer)
{
	return writer->has_block;
}

bool writer_block_is_full(const struct writer *writer, int64_t time_ms)
{
	int64_t stored = writer->size - writer->block_offset - writer->keyframe_size;
	if (writer->anchor.position - writer->block_position >= BLOCK_OUTPUT_BYTES ||
	    stored >= writer->max_bytes / CAP_SLICES || writer->entries.len >= 2 * PENDING_MAX)
		return true;
	return time_ms - writer->block_ms >= SLOW_BLOCK_MS && stored >= SLOW_BLOCK_BYTES &&
	       stored >= SLOW_BLOCK_KEYFRAMES * writer->keyframe_size;
}

/* Where the recording must begin for one more block to fit under the cap. */
static int64_t needed_cut(const struct writer *writer)
{
	int64_t room = writer->max_bytes - writer->max_bytes / CAP_SLICES;
	int64_t cut = writer->anchor.kept_from;
	for (size_t i = 0; i < writer->cut_count && writer->size - cut > room; i++)
		cut = writer->cuts[i];
	return cut;
}

bool writer_is_held(const struct writer *writer)
{
	int64_t cut = needed_cut(writer);
	return cut > writer->anchor.kept_from && lock_has_unread_before(writer->fd, cut);
}

/* Offsets stay as they are, for the readers' sake: the oldest blocks become a hole. */
static void drop_oldest(struct writer *writer)
{
	int64_t cut = needed_cut(writer);
	bool overdue = writer->size - writer->anchor.kept_from > 2 * writer->max_bytes;
	if (cut == writer->anchor.kept_from || (!overdue && writer_is_held(writer)))
		return;

	if (fault_point("recording.punch") ||
	    fallocate(writer->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, writer->head_size,
	              cut - writer->head_size) < 0) {
		/* Without holes in the middle, the only way to give space back is all at once. */
		cut = writer->size;
		if ((!overdue && lock_has_unread_before(writer->fd, cut)) ||
		    ftruncate(writer->fd, writer->head_size) < 0)
			return;
	}
	writer->anchor.kept_from = cut;
	size_t kept = 0;
	for (size_t i = 0; i < writer->cut_count; i++)
		if (writer->cuts[i] > cut)
			writer->cuts[kept++] = writer->cuts[i];
	writer->cut_count = kept;
}

static int write_index(struct writer *writer, int64_t time_ms, struct error *err)
{
	int64_t offset = writer->size;
	close_activity(writer);
	pack_number(&writer->payload, writer->anchor.index);
	buffer_add(&writer->payload, writer->entries.data, writer->entries.len);
	add_payload(writer, CHUNK_INDEX);
	if (write_chunks(writer, time_ms, err) < 0)
		return -1;
	writer->anchor.index = offset;
	buffer_truncate(&writer->entries, 0);
	return 0;
}

static int write_keyframe(struct writer *writer, int64_t time_ms, const struct buffer *keyframe,
                          struct error *err)
{
	writer->anchor.time_ms = time_ms;
	pack_anchor(&writer->chunks, &writer->anchor);
	if (writer->size == 0)
		writer->head_size = (int64_t)writer->chunks.len;
	ZSTD_CCtx_reset(writer->zstd, ZSTD_reset_session_only);
	for (size_t done = 0; done < keyframe->len;) {
		size_t len = MIN(keyframe->len - done, CHUNK_RAW_MAX);
		pack_number(&writer->payload, (int64_t)(keyframe->len - done));
		add_compressed(writer, CHUNK_KEYFRAME, keyframe->data + done, len);
		done += len;
	}
	return write_chunks(writer, time_ms, err);
}

static void queue_gap(struct writer *writer)
{
	int64_t lost = writer->anchor.position - writer->stored_position;
	if (lost > 0) {
		AUTO_FREE char *text = xasprintf("%s of output could not be written: %s",
		                                 units_size(lost).text, strerror(writer->failure));
		pack_mark(&writer->payload,
		          &(struct mark){ MARK_GAP, writer->failed_ms, lost, text });
		queue_mark(writer, false);
	}
	writer->stored_position = writer->anchor.position;
	writer->failure = 0;
}

int writer_start_block(struct writer *writer, int64_t time_ms, const struct buffer *keyframe,
                       struct error *err)
{
	if (writer_flush(writer, err) < 0)
		return -1;
	writer->has_block = false;

	int64_t kept_from = writer->anchor.kept_from;
	drop_oldest(writer);
	int64_t last_cut = writer->cut_count ? writer->cuts[writer->cut_count - 1] : kept_from;
	bool is_cut = writer->cut_count < CUTS_MAX &&
	              writer->size - last_cut >= writer->max_bytes / CAP_SLICES;
	if ((is_cut || writer->entries.len >= PENDING_MAX ||
	     writer->size - writer->anchor.index >= INDEX_SPAN_MAX) &&
	    write_index(writer, time_ms, err) < 0)
		return -1;

	int64_t offset = writer->size;
	if (write_keyframe(writer, time_ms, keyframe, err) < 0)
		return -1;
	writer->has_block = true;
	writer->block_offset = offset;
	writer->block_ms = time_ms;
	writer->block_position = writer->anchor.position;
	writer->keyframe_size = writer->size - offset;
	pack_number(&writer->entries, INDEX_BLOCK);
	pack_number(&writer->entries, offset);
	pack_number(&writer->entries, time_ms);
	pack_number(&writer->entries, writer->anchor.position);

	queue_gap(writer);
	if (is_cut)
		writer->cuts[writer->cut_count++] = offset;
	for (size_t i = 0; is_cut && i < COUNT_OF(writer->carried); i++) {
		if (writer->carried[i].len == 0)
			continue;
		buffer_add(&writer->payload, writer->carried[i].data, writer->carried[i].len);
		queue_mark(writer, true);
	}
	return writer_flush(writer, err);
}

int writer_seal(struct writer *writer, int64_t time_ms, struct error *err)
{
	assert(writer->has_block);
	if (writer_flush(writer, err) < 0)
		return -1;
	if (writer->size - writer->anchor.index >= INDEX_SPAN_MIN &&
	    write_index(writer, time_ms, err) < 0)
		return -1;
	writer->anchor.kind = ANCHOR_SEAL;
	writer->anchor.time_ms = time_ms;
	pack_anchor(&writer->chunks, &writer->anchor);
	return write_chunks(writer, time_ms, err);
}

int writer_append_cut(int fd, const struct anchor *anchor, const struct mark *mark,
                      struct error *err)
{
	AUTO_BUFFER struct buffer payload = { 0 };
	AUTO_BUFFER struct buffer chunks = { 0 };
	pack_anchor(&chunks, anchor);
	pack_mark(&payload, mark);
	pack_chunk(&chunks, CHUNK_MARK, anchor->salt, &payload);
	off_t size = lseek(fd, 0, SEEK_END);
	return size < 0 ? error_sys(err, "cannot write the recording")
	                : append(fd, size, &chunks, err);
}
