/*
 * A root operator's programs own /proc's entries: they could write /proc/sys, and a chmod of any
 * entry holds for the whole machine. Making all of /proc read-only would break nested user
 * namespaces, which write to /proc/self; so each entry gets a mount. bubblewrap could make these,
 * but it rereads the mount table for each, which would treble the time of a start.
 */
#pragma once

/* Makes them with the capabilities that the shim was left for it, and gives those up. Sets errno.
 */
int procfs_confine(void);
