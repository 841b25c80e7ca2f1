/* Keeping a binary that was just profiled, so that its names outlive the file. */
#pragma once

#include "binary/binary.h"

/* As recorded, or else that of the file at its path. */
BuildId binary_build_id(const Binary *binary);

/* Adds it to the build-id cache, unless it is there already or is not at hand. */
bool binary_keep(const Binary *binary, GError **error);
