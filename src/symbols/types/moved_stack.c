#include "symbols/types/moved_stack.h"

#include "base/intern.h"

static bool has_variable_from(const FunctionVariables *variables, u8 base)
{
    FOR_EACH(FrameVariable, variable, variables->in_frame)
        if (variable->base == base)
            return true;
    return false;
}

/* Code that runs before the frame is made has no say. */
static u64 usual_depth(const u64 *depths, u32 count, u64 at_entry)
{
    g_autoptr(InternTable) counts = intern_table_new(sizeof(u32));
    u64 usual = at_entry;
    u32 most = 0;
    for (const u64 *depth = depths; depth < depths + count; depth++) {
        if (*depth > at_entry && ++*(u32 *)intern(counts, depth, sizeof *depth) > most) {
            most++;
            usual = *depth;
        }
    }
    return usual;
}

void moved_stack_untype(const FlowPoint *point, const DecodedFunction *code, const u64 *depths,
                        DataAccess *accesses)
{
    const Arch *arch = point->program->arch;
    const u32 count = code->operations->len;
    if (!has_variable_from(point->variables, arch->sp))
        return;
    const u64 usual = usual_depth(depths, count, (u64)arch_cfa_at_entry(arch));
    for (u32 index = 0; index < count; index++) {
        DataAccess *access = &accesses[index];
        if (access->type && depths[index] != usual &&
            decoded_function_at(code, index)->memory.address.base == arch->sp)
            *access = (DataAccess){.outcome = UNTYPED_STACK_OPERATION,
                                   .mnemonic = access->mnemonic,
                                   .size = access->size};
    }
}
