/*
 * A file of nothing beside the database. Giving it up on a full disk leaves room to record states,
 * and to run the commands that make more.
 */
#pragma once

/* Makes it, if it is missing and the disk has plenty. */
void reserve_keep(const char *database);

void reserve_spend(const char *database);
