/* Changes a tracer's files, and notes how to put back those that outlast its instance. */
#pragma once

#include "commands/ftrace/tracer.h"

typedef enum {
    SETTING_OWN,
    SETTING_SHARED,    /* its file is in each instance, but some kernels have one value for all */
    SETTING_TOP_LEVEL, /* its file is only at the top level, and holds for all */
} SettingScope;

/* Makes `value` the content of a file. Each of its lines is one write, as a function's name must
 * be. */
bool tracer_set(Tracer *tracer, SettingScope scope, const char *file, const char *value,
                GError **error);
