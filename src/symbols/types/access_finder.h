/* Analyses a binary's functions as they are asked for, and keeps the results. For symbols/ only;
 * the binary's lock must be held. */
#pragma once

#include "symbols/types/data_access.h"

typedef struct AccessFinder AccessFinder;

typedef struct {
    u64 address;
    DataAccess access;
    bool is_jump_target;
    bool follows_access; /* the instruction before makes one, and runs on into this */
} AnalysedInstruction;

/* The binary's symbols must have been read. */
AccessFinder *access_finder_new(const Binary *binary);
void access_finder_free(AccessFinder *finder);

/* An element of its function's array; or NULL, with the reason. */
const AnalysedInstruction *access_finder_find(AccessFinder *finder, u64 address, TypeOutcome *why);

bool access_finder_knows_alias(const AccessFinder *finder, const DataType *type, const char *name);
