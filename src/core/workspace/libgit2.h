/* Starting libgit2, which paddock uses for objects, trees and merges, and never for the network. */
#pragma once

struct error;

/* Harmless to repeat. */
int libgit2_start(struct error *err);
