/* A recording that is a folder, as --kcore and perf's --threads make. */
#pragma once

#include "base/types.h"

#define RECORDING_FOLDER_DATA "data"

/* Whether it is a folder of the caller's that holds a recording, and nothing else. */
bool recording_folder_is(const char *path);

/* Removes a recording's files, and then the folder if it is empty. */
void recording_folder_remove(const char *path);
