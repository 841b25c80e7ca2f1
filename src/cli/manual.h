/* Manual pages, made from the commands' tables. */
#pragma once

#include "base/file/output_file.h"

/* Writes perch.1, and perch-NAME.1 for each command. */
bool manual_write(const char *folder, OutputFlags flags, GError **error);
