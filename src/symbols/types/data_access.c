#include "symbols/types/data_access.h"

#include "symbols/contents.h"
#include "symbols/lookup.h"
#include "symbols/types/access_finder.h"

/* The lock must be held. NULL, with the reason, if the instruction was not analysed. */
static const AnalysedInstruction *instruction_at(const Binary *binary, u64 address,
                                                 DataAccess *failure)
{
    BinaryContents *contents = binary->contents;
    lookup_prepare(binary);
    contents->access_finder = contents->access_finder ?: access_finder_new(binary);
    TypeOutcome why = UNKNOWN_WITHOUT_CODE;
    const AnalysedInstruction *found = access_finder_find(contents->access_finder, address, &why);
    *failure = (DataAccess){.outcome = (u8)why};
    return found;
}

DataAccess data_access_at(const Binary *binary, u64 address)
{
    LOCK_SCOPE(&binary->contents->lock);
    DataAccess failure;
    const AnalysedInstruction *own = instruction_at(binary, address, &failure);
    return own ? own->access : failure;
}

static bool is_same_field(const DataAccess *a, const DataAccess *b)
{
    return a->outcome == b->outcome &&
           (!a->type || (data_type_equal(a->type, b->type) && a->offset == b->offset));
}

DataAccess data_access_before(const Binary *binary, u64 address)
{
    LOCK_SCOPE(&binary->contents->lock);
    DataAccess failure;
    const AnalysedInstruction *own = instruction_at(binary, address, &failure);
    if (!own || !own->follows_access)
        return own ? own->access : failure;
    const DataAccess *previous = &own[-1].access;
    return !own->is_jump_target || is_same_field(previous, &own->access)
               ? *previous
               : (DataAccess){.outcome = UNKNOWN_AFTER_JOIN};
}

bool data_access_has_type(const Binary *binary, const DataAccess *access, const char *typed)
{
    LOCK_SCOPE(&binary->contents->lock);
    return access->type &&
           (data_type_is_called(access->type, typed) ||
            access_finder_knows_alias(binary->contents->access_finder, access->type, typed));
}
