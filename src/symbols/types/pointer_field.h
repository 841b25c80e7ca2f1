/* The pointers that start at an offset in a type; a union may have several. */
#pragma once

#include "symbols/types/type_reader.h"

typedef struct {
    enum { POINTERS_NONE, POINTERS_AGREE, POINTERS_DIFFER } found;
    const TypeLayout *target; /* if they agree; NULL for void */
} PointerField;

PointerField pointer_field_at(TypeReader *reader, const TypeLayout *type, u64 offset);
