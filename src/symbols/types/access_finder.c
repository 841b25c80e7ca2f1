#include "symbols/types/access_finder.h"

#include "symbols/contents.h"
#include "symbols/types/type_flow.h"

struct AccessFinder {
    ProgramTypes program; /* unless `program.info` is NULL */
    TypeOutcome why_not;
    GHashTable *functions; /* arrays of AnalysedInstruction, by the address of the function's DIE */
};

AccessFinder *access_finder_new(const Binary *binary)
{
    AccessFinder *finder = g_new(AccessFinder, 1);
    *finder = (AccessFinder){
        .functions = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
    finder->why_not = program_types_init(&finder->program, binary);
    return finder;
}

void access_finder_free(AccessFinder *finder)
{
    g_hash_table_unref(finder->functions);
    program_types_clear(&finder->program);
    g_free(finder);
}

static bool makes_access(const Operation *operation)
{
    return operation->memory.kind != MEMORY_NONE && operation->memory.kind != MEMORY_PUSH_OR_POP;
}

/* A repeated instruction is interrupted midway and restarts, so a sample there is its own. */
static bool follows_access(const FunctionCode *code, u32 index)
{
    const Operation *own = function_code_at(code, index), *previous = own - (index > 0);
    return index && function_code_runs_on(code, index - 1) && makes_access(previous) &&
           previous->control != CONTROL_CALL && !previous->is_repeated && !own->is_repeated;
}

static GArray *analyse(ProgramTypes *program, DebugUnit *unit, Dwarf_Die *function)
{
    g_auto(FunctionCode) code = function_code_read(program, unit, function);
    g_auto(FunctionVariables) variables = function_variables_read(program, unit, function, &code);
    g_autofree DataAccess *accesses = type_flow_run(program, unit, &code, &variables);
    GArray *analysed = ARRAY_OF(AnalysedInstruction);
    for (u32 i = 0; i < code.operations->len; i++)
        ARRAY_ADD(AnalysedInstruction, analysed, .address = function_code_at(&code, i)->address,
                  .access = accesses[i], .is_jump_target = code.is_jump_target[i],
                  .follows_access = follows_access(&code, i));
    return analysed;
}

const AnalysedInstruction *access_finder_find(AccessFinder *finder, u64 address, TypeOutcome *why)
{
    DebugInfo *info = finder->program.info;
    const Dwarf_Die *entry = info ? debug_info_entry_at(info, address, NULL) : NULL;
    *why = info ? UNKNOWN_WITHOUT_DEBUG_INFO : finder->why_not;
    if (!entry)
        return NULL;
    Dwarf_Die function = *entry;
    GArray *analysed = g_hash_table_lookup(finder->functions, function.addr);
    if (!analysed) {
        analysed = analyse(&finder->program, debug_info_unit_at(info, address), &function);
        g_hash_table_insert(finder->functions, function.addr, analysed);
    }
    const AnalysedInstruction *all = (const AnalysedInstruction *)analysed->data;
    const size_t count = UPPER_BOUND(AnalysedInstruction, address, all, analysed->len, address);
    *why = UNKNOWN_WITHOUT_CODE;
    return count && all[count - 1].address == address ? &all[count - 1] : NULL;
}

bool access_finder_knows_alias(const AccessFinder *finder, const DataType *type, const char *name)
{
    return type_reader_knows_alias(finder->program.types, type, name);
}
