/* Opening the store, and putting right what the last supervisor's crash left in it. */
#pragma once

#include "core/supervisor/state.h"

/* Opens the database and loads the roster. A damaged one is set aside, and a new one begun. */
int recovery_open_store(struct supervisor *supervisor, struct error *err);

/* Agents that the catalog shows as running have crashed: we hold the lock. */
void recovery_run(struct supervisor *supervisor);
