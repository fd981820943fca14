/* Answers to a program's queries. None repeats text that the program chose. */
#pragma once

#include <stdbool.h>

struct term;

/* Each answers the token that the term's parser holds, if it is a query that we know. */
void vt_answer_csi(struct term *term);
void vt_answer_dcs(struct term *term);
/* NUMBER and TEXT are the parts of the OSC before and after its first semicolon. */
void vt_answer_osc(struct term *term, int number, const char *text);
