/* The data types that the sides of a cache line touch. */
#pragma once

#include "fields/keys/type_keys.h"
#include "profile/false_sharing/sharing.h"

/* A side's instructions all touch the same byte, so any of them may tell its type. */
DataAccess sharing_side_access(const Sharing *sharing, const SharingSide *side);

/* Whether some side has a type and is in no variable, whose name would say more. */
bool sharing_line_needs_types(const Sharing *sharing, const SharedLine *line);
