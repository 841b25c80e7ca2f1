/* Contended locks, as text or as JSON: each with where it is waited for, and who held it. */
#pragma once

#include "profile/summary/user_locks.h"
#include "ui/summary/hotspot_table.h"

/* A lock with less than `least_percent` of all their waiting is only counted. */
void user_locks_write(const GArray *locks, double least_percent, const HotspotPage *page);
