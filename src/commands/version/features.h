/* What perch can do, under the names of perf's build options. */
#pragma once

#include "base/types.h"

void features_write(GString *out);
/* `name` may be a macro name. Returns false if the feature is off, and also sets the error if it is
 * unknown. */
bool feature_check(const char *name, GString *out, GError **error);
