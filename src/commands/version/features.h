/* What perch can do, under the names of perf's build options. */
#pragma once

#include "base/types.h"

void features_write(GString *out);
/* `name` may be a macro's. False if it is off, or with an error, if there is no such feature. */
bool feature_check(const char *name, GString *out, GError **error);
