/* Manual pages, made from the commands' tables. */
#pragma once

#include "cli/command.h"

/* Writes perch.1, and perch-NAME.1 for each command. */
bool manual_write(const Command *const *commands, const char *folder, OutputFlags flags,
                  GError **error);
