/* `paddock send`: pastes a text and presses Enter, one message at a time. */
#pragma once

#include "core/worker/state.h"

struct typist *typist_new(struct worker *worker);
void typist_free(struct typist *typist);

/* Answers PEER once Enter is pressed. */
void typist_send(struct typist *typist, uint32_t peer, const char *text);
