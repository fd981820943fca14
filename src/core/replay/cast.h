/* Reads asciicast versions 1, 2 and 3. */
#pragma once

struct error;
struct recording;

/*
 * Turns the cast in FD, which it takes over whatever happens, into a recording in memory. A line
 * that cannot be read becomes a gap. NAME is for messages. Release *OUT with recording_close().
 */
int cast_open(struct recording **out, int fd, const char *name, struct error *err);
