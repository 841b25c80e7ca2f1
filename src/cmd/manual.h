/* Manual pages, made from the commands' tables. */
#pragma once

#include "base/types.h"

/* Writes perch.1, and perch-NAME.1 for each command. */
bool manual_write(const char *folder, GError **error);
