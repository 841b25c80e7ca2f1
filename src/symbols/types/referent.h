/* What a value points at. This is where the analysis decides whether it is sure of a type. */
#pragma once

#include "symbols/types/function_variables.h"

/* An instruction, about to run. */
typedef struct {
    ProgramTypes *program;
    DebugUnit *unit;
    const FunctionVariables *variables;
    u32 index;
    const TrackedValue *registers;
} FlowPoint;

/* An object, and a position relative to it. */
typedef struct {
    const TypeLayout *type; /* NULL if it is not known */
    const char *name;       /* of a global variable */
    u64 offset, stride;
    bool is_variable; /* so its extent is known */
    bool is_bounded;
    TypeOutcome why_not;
} ReferentObject;

/* A position within an object. */
typedef struct {
    const TypeLayout *type;
    u64 offset;
    const char *variable;
    TypeOutcome outcome;
    /* With a stride: how far it is into the array that the stride moves through. */
    u64 into_array, element_size;
} ReferentPosition;

ReferentObject referent_object(const FlowPoint *point, const TrackedValue *value);
/* The second also allows for an index that is one too low. */
ReferentPosition referent_position_in(ReferentObject object);
ReferentPosition referent_position(const FlowPoint *point, TrackedValue value);

/* `address` is the value of the operand's Sum. */
DataAccess referent_access(const FlowPoint *point, TrackedValue address,
                           const MemoryOperand *operand);

/* `offset` may be negative. */
static inline u64 offset_in_element(u64 offset, u64 size)
{
    return (i64)offset < 0 ? size - 1 - ~offset % size : offset % size;
}
