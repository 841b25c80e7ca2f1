/* The type and the field that an instruction touches, or why they are not known. */
#pragma once

#include "symbols/types/type_layout.h"

typedef enum {
    TYPED,
    /* These are answers too, though they have no type. */
    UNTYPED_STACK_OPERATION,
    UNTYPED_STACK_CANARY,
    UNTYPED_NO_ACCESS,
    /* The rest are reasons why the type is unknown. */
    UNKNOWN_WITHOUT_CODE,
    UNKNOWN_WITHOUT_DEBUG_INFO,
    UNKNOWN_AFTER_JOIN,
    UNKNOWN_POINTER,
    UNKNOWN_VOID_POINTER,
    UNKNOWN_AMBIGUOUS,
    UNKNOWN_INCOMPLETE_TYPE,
    UNKNOWN_OFFSET,
    UNKNOWN_OUTSIDE_TYPE,
    UNKNOWN_GLOBAL,
    UNKNOWN_THREAD_LOCAL,
    TYPE_OUTCOME_COUNT,
} TypeOutcome;

typedef struct {
    const TypeLayout *type; /* NULL unless it is TYPED; never an array */
    u64 offset; /* into the type. An index that varies counts as that of the first element */
    const char *mnemonic; /* NULL if there is no access */
    const char *variable; /* NULL unless the code names a global one */
    u16 size;
    u8 outcome; /* a TypeOutcome */
} DataAccess;

static inline bool data_access_is_unknown(const DataAccess *access)
{
    return access->outcome >= UNKNOWN_WITHOUT_CODE;
}
