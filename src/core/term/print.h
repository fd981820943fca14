/* Putting characters on the screen. */
#pragma once

#include <stdint.h>

struct term;

void vt_print_char(struct term *term, uint32_t code);

/*
 * Does what vt_print_char() would for as much of the text at AT as needs no special care, which may
 * be none, and returns the rest.
 */
const uint8_t *vt_print_text(struct term *term, const uint8_t *at, const uint8_t *end);

/* Prints the last character again, at most a screenful of times. */
void vt_print_again(struct term *term, int count);
