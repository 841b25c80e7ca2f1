/* One function's callers and callees, by the source line of the call. Functions are told apart as
 * in a flame graph. */
#pragma once

#include "profile/stacks/stack_tree.h"

typedef enum {
    CALL_KNOWN,
    CALL_UNKNOWN,  /* the stack ends here, and so does not say */
    CALL_OWN_CODE, /* among the callees: the function's own samples */
} CallKind;

/* The samples whose stacks have a call. Each counts once, however often its stack has it. */
typedef struct {
    CallKind kind;
    const Function *other; /* the caller or the callee, if it is known */
    const Place *site;     /* in the caller: the hottest of the line's calls; NULL if unknown */
    const char *file;      /* NULL if unknown */
    u32 line;
    Weight weight;
    u64 waited;        /* the part of the period that was spent off the CPU */
    bool is_recursive; /* so its samples may be in other calls of its list too */
} FunctionCall;

typedef struct {
    const Place *place; /* any in the function; NULL if the profile has none */
    Weight total;
    GArray *callers, *callees; /* FunctionCall, heaviest first */
    StackTree *functions;
} FunctionCalls;

/* `key` is from stack_tree_write_key, with the default shape. */
FunctionCalls *function_calls_new(const Profile *profile, const GPtrArray *tallies, Bytes key);
void function_calls_free(FunctionCalls *calls);
