/* Shell patterns, joined with !, &, | and parentheses: "tcp_* & !*_init". */
#pragma once

#include "base/types.h"

typedef struct NameFilter NameFilter;

NameFilter *name_filter_parse(const char *text, GError **error);
void name_filter_free(NameFilter *filter);

bool name_filter_passes(const NameFilter *filter, const char *name);
/* A pattern without a colon is matched against the event's name without its group. */
bool name_filter_passes_event(const NameFilter *filter, const char *group, const char *event);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(NameFilter, name_filter_free)
