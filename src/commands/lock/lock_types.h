/* The types of the kernel's locks, and the functions that take them. */
#pragma once

#include "base/key_list.h"

/* The functions that take locks, for call_sites_new. */
extern const char lock_functions[];

/* `flags` are those of lock:contention_begin. */
const char *lock_type_name(u32 flags);
bool lock_type_is_among(const KeyList *types, u32 flags);
bool lock_type_is_rwsem(u32 flags);
/* A mutex fires contention_begin again whenever it goes from spinning to sleeping, or back. */
bool lock_type_repeats_begin(u32 flags);

/* An OptionParser for a KeyList, from a list such as "mutex,rwsem:W". */
bool lock_types_parse(void *types, const char *text, GError **error);
