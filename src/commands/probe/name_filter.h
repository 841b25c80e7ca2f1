/* Shell patterns, joined with !, &, | and parentheses: "tcp_* & !*_init". */
#pragma once

#include "base/types.h"

bool name_filter_check(const char *filter, GError **error);

/* `group` is for the name of an event, and is otherwise NULL. A pattern with a colon is then
 * matched against GROUP:NAME. */
bool name_filter_passes(const char *filter, const char *group, const char *name);
