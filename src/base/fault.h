/*
 * Named points at which a test forces a failure or an interleaving in the real binary.
 *
 * PADDOCK_FAULT is a comma-separated list of POINT=ACTION. POINT@N acts only the Nth time that a
 * process passes it, and a POINT that ends in '*' matches by prefix. ACTION is one of:
 *
 *   ENOSPC, EIO, ...  fail with that errno
 *   kill              SIGKILL this process
 *   hold:FILE         create FILE, and wait until the test removes it
 */
#pragma once

#include "base/error.h"

/* Gives the errno to fail with, or 0. */
int fault_point(const char *point);

/* Gives -1 and fills ERR if POINT is to fail. */
int fault_check(const char *point, struct error *err);
