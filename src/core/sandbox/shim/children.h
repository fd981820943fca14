/* The programs that the shim starts. Each call tells the owner what came of it. */
#pragma once

struct setup;
struct wire_fds;
struct wire_packet;

void children_spawn(const struct setup *setup, const struct wire_packet *request,
                    const struct wire_fds *fds);
void children_signal(int id, int signal);
/* Reaps all that have ended, orphans too. */
void children_reap(const struct setup *setup);
