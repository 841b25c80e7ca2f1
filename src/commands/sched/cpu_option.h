/* The parser of an option that takes a list of CPUs. */
#pragma once

#include "system/cpu_list.h"

/* The target is a GArray *, which the command frees. */
static inline bool option_cpus(void *target, const char *text, GError **error)
{
    GArray **list = target;
    g_clear_pointer(list, g_array_unref);
    return (*list = cpu_list_parse(text, error));
}
