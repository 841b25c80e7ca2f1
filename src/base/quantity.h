/* Numbers as users write them. */
#pragma once

#include "base/types.h"

/* In decimal, or with 0x in hexadecimal, or with 0 in octal. */
bool number_parse(const char *text, u64 *number);

/* A length of time such as "100ms"; nanoseconds if it has no unit. */
bool duration_parse(const char *text, u64 *ns, GError **error);

/* A size such as "512K", "8M" or "1.5GiB". A bare number counts units of `bare` bytes. */
bool size_parse(const char *text, u64 bare, u64 *bytes, GError **error);

/* From 0 to 100, with or without a percent sign. */
bool percent_parse(const char *text, double *percent, GError **error);
