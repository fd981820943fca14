#include "core/term/codec.h"

#include <string.h>

#include "base/buffer.h"
#include "base/text.h"
#include "core/term/packed.h"
#include "core/term/row.h"

uint64_t vt_codec_number(struct vt_codec *codec, uint64_t value, uint64_t low, uint64_t high)
{
	if (codec->out) {
		uint64_t rest = value;

		for (; rest >= 0x80; rest >>= 7)
			buffer_add_byte(codec->out, (int)(rest & 0x7f) | 0x80);
		buffer_add_byte(codec->out, (int)rest);
		return value;
	}
	value = 0;
	for (int shift = 0; shift < 64 && !codec->failed && codec->at < codec->end; shift += 7) {
		const uint8_t byte = *codec->at++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80 && value >= low && value <= high)
			return value;
		codec->failed = byte < 0x80;
	}
	codec->failed = true;
	return low;
}

void vt_codec_bytes(struct vt_codec *codec, void *bytes, size_t len)
{
	if (codec->out) {
		buffer_add(codec->out, bytes, len);
	} else if (codec->failed || len > (size_t)(codec->end - codec->at)) {
		codec->failed = true;
	} else {
		memcpy(bytes, codec->at, len);
		codec->at += len;
	}
}

void vt_codec_text(struct vt_codec *codec, char *text, size_t size)
{
	const size_t len = vt_codec_number(codec, strlen(text), 0, size - 1);

	vt_codec_bytes(codec, text, len);
	if (!codec->out) {
		text[len] = '\0';
		text_scrub(text);
	}
}

void vt_codec_row(struct vt_codec *codec, struct vt_row *row)
{
	if (codec->out) {
		uint8_t *room = (uint8_t *)buffer_reserve(codec->out, vt_packed_room(row->cols));

		buffer_commit(codec->out, vt_pack(room, row));
	} else if (!codec->failed) {
		const size_t len = vt_unpack(row, codec->at, (size_t)(codec->end - codec->at));

		codec->at += len;
		codec->failed = len == 0;
	}
}
