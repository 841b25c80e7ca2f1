/* What perch knows of the kernel's locks. */
#pragma once

#include "base/key_list.h"

/* The functions that take locks, for call_sites_new. */
extern const char lock_functions[];

/* Each takes the flags of lock:contention_begin. */
const char *lock_type_name(u32 flags);
bool lock_type_is_among(const KeyList *types, u32 flags);
/* A mutex tells of a new beginning whenever it goes from spinning to sleeping, or back. */
bool lock_type_begins_again(u32 flags);

/* "mutex,rwsem:W" and so on. */
bool lock_types_parse(KeyList *types, const char *text, GError **error);
