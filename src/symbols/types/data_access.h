/* The type and the field that an instruction touches, from DWARF and the function's code. Any
 * thread may ask. A function is analysed once, when the first of its addresses is asked for. */
#pragma once

#include "symbols/binary.h"
#include "symbols/types/data_type.h"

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
    const DataType *type; /* NULL unless it is TYPED; never an array */
    u64 offset; /* into the type. An index that varies counts as that of the first element */
    const char *mnemonic; /* NULL if there is no access */
    u16 size;
    u8 outcome; /* a TypeOutcome */
} DataAccess;

/* The access of the instruction at an address, as the binary's symbols count addresses. */
DataAccess data_access_at(const Binary *binary, u64 address);

/* For a sample that was taken once an instruction had finished: that instruction's access, or if it
 * made none, the next one's. This is the rule of instructions/access_rule.h. */
DataAccess data_access_before(const Binary *binary, u64 address);

/* Whether `typed` names the type, or a typedef that the analysed code has for it. */
bool data_access_has_type(const Binary *binary, const DataAccess *access, const char *typed);

static inline bool data_access_is_unknown(const DataAccess *access)
{
    return access->outcome >= UNKNOWN_WITHOUT_CODE;
}
