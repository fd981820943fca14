/*
 * A style packed into 64 bits, 0 being the default: from the bottom, 26 bits of foreground, 8 of
 * attributes and 26 of background. The commonest are the smallest numbers, and are stored shortest.
 */
#pragma once

#include <stdint.h>

#include "core/term/term.h"

struct vt_parser;

/* The style that SGR makes of STYLE. */
uint64_t vt_style_apply(uint64_t style, const struct vt_parser *sgr);

/*
 * A short cut around the parser: applies the SGR at AT, if it is whole and of the usual kind, and
 * returns what follows. Otherwise it returns AT.
 */
const uint8_t *vt_style_read(uint64_t *style, const uint8_t *at, const uint8_t *end);

/* Only the background of STYLE, which is what erasing leaves. */
uint64_t vt_style_erased(uint64_t style);

struct term_style vt_style_unpack(uint64_t style);
bool vt_style_is_valid(uint64_t style);

/* Appends the SGR parameters that give STYLE from any other: "0;1;31". */
void vt_style_format(struct buffer *out, uint64_t style);
