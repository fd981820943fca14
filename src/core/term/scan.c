#include "core/term/scan.h"

#include <sys/param.h>

size_t vt_scan_widen_portable(uint32_t *cells, size_t room, const uint8_t *bytes, size_t len)
{
	const size_t max = MIN(room, len);
	size_t n = 0;

	for (; n < max && vt_is_printable(bytes[n]); n++)
		cells[n] = bytes[n];
	return n;
}

size_t vt_scan_narrow_portable(uint8_t *bytes, const uint32_t *cells, size_t count)
{
	size_t n = 0;

	for (; n < count && cells[n] < 0x7f; n++)
		bytes[n] = (uint8_t)cells[n];
	return n;
}

uint64_t vt_scan_changes_portable(const uint64_t *styles, int count)
{
	uint64_t changes = 0;

	for (int n = 0; n < count; n++)
		changes |= (uint64_t)(styles[n] != styles[n + 1]) << n;
	return changes;
}

#ifdef __SSE2__

#include <emmintrin.h>

static inline __m128i load(const void *at)
{
	return _mm_loadu_si128(at);
}

/* Stores those of the four VALUES, numbered from FIRST, whose number is below COUNT. */
static inline void store_some(uint32_t *cells, int first, __m128i values, __m128i count)
{
	const __m128i numbers = _mm_setr_epi32(first, first + 1, first + 2, first + 3);
	const __m128i take = _mm_cmpgt_epi32(count, numbers);
	const __m128i kept = _mm_andnot_si128(take, load(cells + first));

	_mm_storeu_si128((void *)(cells + first), _mm_or_si128(kept, _mm_and_si128(take, values)));
}

size_t vt_scan_widen(uint32_t *cells, size_t room, const uint8_t *bytes, size_t len)
{
	const __m128i zero = _mm_setzero_si128();
	size_t n = 0;

	for (; len - n >= 16; n += 16) {
		const __m128i chunk = load(bytes + n);
		/* Adding 1 takes DEL, like every byte above it, out of the positive range. */
		const __m128i printable =
			_mm_cmpgt_epi8(_mm_add_epi8(chunk, _mm_set1_epi8(1)), _mm_set1_epi8(0x20));
		const size_t run = (size_t)__builtin_ctz(~(unsigned)_mm_movemask_epi8(printable));
		const size_t count = MIN(run, room - n);
		const __m128i low = _mm_unpacklo_epi8(chunk, zero);
		const __m128i high = _mm_unpackhi_epi8(chunk, zero);

		if (count < 16) {
			const __m128i counts = _mm_set1_epi32((int)count);

			store_some(cells + n, 0, _mm_unpacklo_epi16(low, zero), counts);
			store_some(cells + n, 4, _mm_unpackhi_epi16(low, zero), counts);
			store_some(cells + n, 8, _mm_unpacklo_epi16(high, zero), counts);
			store_some(cells + n, 12, _mm_unpackhi_epi16(high, zero), counts);
			return n + count;
		}
		_mm_storeu_si128((void *)(cells + n), _mm_unpacklo_epi16(low, zero));
		_mm_storeu_si128((void *)(cells + n + 4), _mm_unpackhi_epi16(low, zero));
		_mm_storeu_si128((void *)(cells + n + 8), _mm_unpacklo_epi16(high, zero));
		_mm_storeu_si128((void *)(cells + n + 12), _mm_unpackhi_epi16(high, zero));
	}
	return n + vt_scan_widen_portable(cells + n, room - n, bytes + n, len - n);
}

size_t vt_scan_narrow(uint8_t *bytes, const uint32_t *cells, size_t count)
{
	for (size_t n = 0; n < count; n += 16) {
		/* Signed saturation makes any cell that is not ASCII either 0x7f or negative. */
		const __m128i low = _mm_packs_epi32(load(cells + n), load(cells + n + 4));
		const __m128i high = _mm_packs_epi32(load(cells + n + 8), load(cells + n + 12));
		const __m128i chunk = _mm_packs_epi16(low, high);
		const __m128i other = _mm_or_si128(chunk, _mm_add_epi8(chunk, _mm_set1_epi8(1)));
		const unsigned mask = (unsigned)_mm_movemask_epi8(other);

		_mm_storeu_si128((void *)(bytes + n), chunk);
		if (mask != 0)
			return MIN(n + (size_t)__builtin_ctz(mask), count);
	}
	return count;
}

/* Compares four styles with their successors, in 16-bit lanes: one for each half of a style. */
static inline __m128i same_halves(const uint64_t *styles)
{
	return _mm_packs_epi32(_mm_cmpeq_epi32(load(styles), load(styles + 1)),
	                       _mm_cmpeq_epi32(load(styles + 2), load(styles + 3)));
}

uint64_t vt_scan_changes(const uint64_t *styles, int count)
{
	uint64_t same = 0;

	for (int n = 0; n < count; n += 8) {
		const __m128i halves =
			_mm_packs_epi16(same_halves(styles + n), same_halves(styles + n + 4));
		const __m128i wholes = _mm_cmpeq_epi16(halves, _mm_set1_epi8(-1));

		same |= (uint64_t)_mm_movemask_epi8(_mm_packs_epi16(wholes, _mm_setzero_si128()))
		        << n;
	}
	return ~same & UINT64_MAX >> (64 - count);
}

#else

uint64_t vt_scan_changes(const uint64_t *styles, int count)
{
	return vt_scan_changes_portable(styles, count);
}

size_t vt_scan_widen(uint32_t *cells, size_t room, const uint8_t *bytes, size_t len)
{
	return vt_scan_widen_portable(cells, room, bytes, len);
}

size_t vt_scan_narrow(uint8_t *bytes, const uint32_t *cells, size_t count)
{
	return vt_scan_narrow_portable(bytes, cells, count);
}

#endif
