#include "symbols/types/access_finder.h"

#include "symbols/contents.h"
#include "symbols/lookup.h"
#include "symbols/types/type_flow.h"

typedef struct {
    u64 address;
    DataAccess access;
    bool is_jump_target;
    bool follows_access; /* the instruction before makes one, and runs on into this */
} AnalysedInstruction;

typedef struct {
    ProgramTypes program;  /* unless `program.info` is NULL */
    TypeOutcome why_not;   /* for code that no DIE covers */
    GHashTable *functions; /* arrays of AnalysedInstruction, by the address of the function's DIE */
} AccessFinder;

static AccessFinder *finder_new(const Binary *binary)
{
    AccessFinder *finder = g_new(AccessFinder, 1);
    *finder = (AccessFinder){
        .functions = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
    finder->why_not = program_types_init(&finder->program, binary);
    return finder;
}

static void finder_free(void *data)
{
    AccessFinder *finder = data;
    g_hash_table_unref(finder->functions);
    program_types_clear(&finder->program);
    g_free(finder);
}

static bool makes_access(const MachineOperation *operation)
{
    return operation->memory.kind != MEMORY_NONE && operation->memory.kind != MEMORY_PUSH_OR_POP;
}

/* A repeated instruction is interrupted midway and restarts, so a sample there is its own. */
static bool follows_access(const DecodedFunction *code, u32 index)
{
    const MachineOperation *own = decoded_function_at(code, index), *previous = own - (index > 0);
    return index && decoded_function_runs_on(code, index - 1) && makes_access(previous) &&
           previous->control != CONTROL_CALL && !previous->is_repeated && !own->is_repeated;
}

static GArray *analyse(ProgramTypes *program, DebugUnit *unit, Dwarf_Die *function)
{
    g_auto(DecodedFunction) code = decoded_function_read(program, unit, function);
    g_auto(FunctionVariables) variables = function_variables_read(program, unit, function, &code);
    g_autofree DataAccess *accesses = type_flow_run(program, unit, &code, &variables);
    GArray *analysed = ARRAY_OF(AnalysedInstruction);
    for (u32 i = 0; i < code.operations->len; i++)
        ARRAY_ADD(AnalysedInstruction, analysed, .address = decoded_function_at(&code, i)->address,
                  .access = accesses[i], .is_jump_target = code.is_jump_target[i],
                  .follows_access = follows_access(&code, i));
    return analysed;
}

/* The binary's lock must be held. */
static AccessFinder *finder_of(const Binary *binary)
{
    BinaryContents *contents = binary->contents;
    if (!contents->access_finder) {
        lookup_prepare(binary);
        contents->access_finder = finder_new(binary);
        contents->free_access_finder = finder_free;
    }
    return contents->access_finder;
}

/* An element of its function's array; or NULL, with the reason. */
static const AnalysedInstruction *instruction_at(AccessFinder *finder, u64 address,
                                                 DataAccess *failure)
{
    DebugInfo *info = finder->program.info;
    const Dwarf_Die *entry = info ? debug_info_entry_at(info, address, NULL) : NULL;
    *failure = (DataAccess){.outcome = (u8)finder->why_not};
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
    failure->outcome = UNKNOWN_WITHOUT_CODE;
    return count && all[count - 1].address == address ? &all[count - 1] : NULL;
}

DataAccess data_access_at(const Binary *binary, u64 address)
{
    LOCK_SCOPE(&binary->contents->lock);
    DataAccess failure;
    const AnalysedInstruction *own = instruction_at(finder_of(binary), address, &failure);
    return own ? own->access : failure;
}

static bool is_same_field(const DataAccess *a, const DataAccess *b)
{
    return a->outcome == b->outcome &&
           (!a->type || (layout_equal(a->type, b->type) && a->offset == b->offset &&
                         a->variable == b->variable));
}

DataAccess data_access_before(const Binary *binary, u64 address)
{
    LOCK_SCOPE(&binary->contents->lock);
    DataAccess failure;
    const AnalysedInstruction *own = instruction_at(finder_of(binary), address, &failure);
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
           (layout_is_called(access->type, typed) ||
            type_reader_knows_alias(finder_of(binary)->program.types, access->type, typed));
}
