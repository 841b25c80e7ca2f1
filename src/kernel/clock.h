/* The clocks that the kernel can stamp records with. */
#pragma once

#include "base/types.h"

/* A number, or a name such as "mono", "monotonic" or "CLOCK_MONOTONIC". */
bool clock_parse(const char *text, i32 *id, GError **error);
const char *clock_name(i32 id);
u64 clock_now(i32 id);
