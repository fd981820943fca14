/* How an apply is put to the operator: what it is about to take, and what it did. */
#pragma once

#include <stdbool.h>

struct apply_job;
struct fields;

/* SCOPE says what the document shows. If RISKY, it ends by introducing a list of such files. */
char *apply_words_question(const struct apply_job *job, const char *scope, bool risky);

/* RESULT is that of an apply_job_run() that succeeded. */
void apply_words_say_done(const struct apply_job *job, const struct fields *result);
