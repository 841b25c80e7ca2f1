#include "engine/access_reader.h"

#include "symbols/instructions/access_rule.h"

enum { MOST_SEGMENTS = 8, LARGEST_GUARD = 1 << 20 };

/* What can be inferred about a data mapping from the mappings next to it. */
typedef struct {
    bool is_known;
    const Mapping *code; /* the code mapping of the binary whose variables it may hold */
    u64 stack_end;       /* 0 unless it is laid out like a thread's stack */
} MappingContext;

void access_reader_clear(AccessReader *reader)
{
    g_clear_pointer(&reader->instructions, instruction_reader_free);
    g_clear_pointer(&reader->rules, intern_table_free);
    g_clear_pointer(&reader->mapping_contexts, intern_table_free);
}

static bool is_of_kind(const StackReader *stacks, const Mapping *mapping, BinaryKind kind)
{
    return mapping && catalog_binary(stacks->catalog, mapping->binary)->identity.kind == kind;
}

static bool is_code_for(const StackReader *stacks, const Mapping *code, const Mapping *data)
{
    return is_of_kind(stacks, code, BINARY_FILE) && code->is_executable &&
           (code->binary == data->binary || is_of_kind(stacks, data, BINARY_MEMORY));
}

/* A binary's variables follow its code, and some linkers put constants just before the code. */
static const Mapping *find_code(const StackReader *stacks, const Mapping *data)
{
    const AddressSpace *space = stacks->locator.process;
    MappingSpan span = {.mapping = data, .start = data->start};
    for (unsigned i = 0; i < MOST_SEGMENTS;
         i++, span = address_space_find(space, span.start - 1, data->since))
        if (is_code_for(stacks, span.mapping, data))
            return span.mapping;
    /* A loader first maps a whole library as its first segment. */
    span.end = data->start;
    for (unsigned i = 0; i < MOST_SEGMENTS && is_of_kind(stacks, data, BINARY_FILE); i++) {
        span = address_space_find(space, span.end, stacks->locator.moment);
        if (is_code_for(stacks, span.mapping, data))
            return span.mapping;
    }
    return NULL;
}

/* A thread's stack is mapped inaccessible, and then all but its guard page is made writable. The
 * kernel may merge the second record with the memory above, so the first has the true end. */
static u64 find_stack_end(const StackReader *stacks, const Mapping *data)
{
    const Mapping *guard =
        address_space_find(stacks->locator.process, data->start - 1, data->since).mapping;
    if (!is_of_kind(stacks, data, BINARY_MEMORY) || !guard || !guard->is_inaccessible ||
        data->start - guard->start > LARGEST_GUARD)
        return 0;
    return guard->end > data->start ? MIN(guard->end, data->end) : data->end;
}

static const MappingContext *mapping_context(AccessReader *reader, const StackReader *stacks,
                                             const Mapping *mapping)
{
    reader->mapping_contexts = reader->mapping_contexts ?: intern_table_new(sizeof(MappingContext));
    MappingContext *known =
        intern(reader->mapping_contexts, (const void *)&mapping, sizeof mapping);
    /* A file's code may be mapped after its data, and samples come in any order. */
    const bool is_stale = known->code ? known->code->since > stacks->locator.moment
                                      : is_of_kind(stacks, mapping, BINARY_FILE);
    if (!known->is_known || is_stale)
        *known = (MappingContext){.is_known = true,
                                  .code = find_code(stacks, mapping),
                                  .stack_end = find_stack_end(stacks, mapping)};
    return known;
}

static u64 stack_holding(AccessReader *reader, StackReader *stacks, u64 address)
{
    const Mapping *mapping = locator_mapping(&stacks->locator, PERF_RECORD_MISC_USER, address);
    return mapping && address < mapping_context(reader, stacks, mapping)->stack_end ? mapping->start
                                                                                    : 0;
}

static void locate(AccessReader *reader, StackReader *stacks, Access *access)
{
    const Mapping *mapping = locator_mapping(&stacks->locator, access->cpu_mode, access->address);
    access->binary = mapping ? mapping->binary : 0;
    if (!mapping || access->cpu_mode != PERF_RECORD_MISC_USER)
        return;
    const Mapping *code = mapping_context(reader, stacks, mapping)->code;
    access->code = code ? code->binary : 0;
    access->code_offset = code ? access->address + code->to_offset : 0;
    access->stack = stack_holding(reader, stacks, access->address);
    access->is_shared = mapping->is_shared;
    access->shared_place = mapping->is_shared ? access->address + mapping->to_shared : 0;
}

static const AccessRule *rule_at(AccessReader *reader, const Catalog *catalog, Frame frame)
{
    if (!reader->rules) {
        reader->rules = intern_table_new(sizeof(AccessRule));
        reader->instructions = instruction_reader_new();
    }
    AccessRule *rule = intern(reader->rules, &frame, sizeof frame);
    /* Only a new rule is ADDRESS_MEASURED. */
    if (rule->certainty == ADDRESS_MEASURED)
        access_rule_derive(rule, reader->instructions, catalog_binary(catalog, frame.binary),
                           frame.offset, reader->guesses_previous);
    return rule;
}

static bool read_registers(const Sample *sample, u64 registers[FORMULA_REGISTERS])
{
    bool has_all = sample->user_registers.abi == PERF_SAMPLE_REGS_ABI_64;
    for (unsigned i = 0; has_all && i < FORMULA_REGISTERS; i++)
        has_all =
            sample_register(&sample->user_registers, arch_x86_64.sampled_as[i], &registers[i]);
    return has_all;
}

static AddressCertainty estimate(AccessReader *reader, StackReader *stacks, const Sample *sample,
                                 Frame *own, Access *access)
{
    u64 registers[FORMULA_REGISTERS];
    if (own->cpu_mode != PERF_RECORD_MISC_USER)
        return ADDRESS_IN_KERNEL;
    if (stacks->arch[0] != &arch_x86_64 || !read_registers(sample, registers))
        return ADDRESS_WITHOUT_CODE;
    const AccessRule *rule = rule_at(reader, stacks->catalog, *own);
    own->offset -= rule->back;
    access->size = rule->size;
    access->is_written_back = rule->is_written_back;
    access->source = (rule->reads ? SOURCE_READS : 0) | (rule->writes ? SOURCE_WRITES : 0) |
                     (rule->locks  ? SOURCE_LOCKS
                      : rule->size ? 0
                                   : SOURCE_BITS(LOCK, NA));
    access->sampled_stack = stack_holding(reader, stacks, registers[arch_x86_64.sp]);
    if (rule->certainty == ADDRESS_ESTIMATED || rule->certainty == ADDRESS_WITHOUT_INDEX)
        access->address = address_formula_evaluate(&rule->formula, registers);
    return rule->certainty;
}

void access_reader_read(AccessReader *reader, StackReader *stacks, const Event *event,
                        const Sample *sample, Frame *own, Access *access)
{
    *access = (Access){.cpu_mode = (u8)own->cpu_mode};
    if (event_is_estimated(event)) {
        access->certainty = (u8)estimate(reader, stacks, sample, own, access);
    } else {
        access->address = sample->address;
        access->physical_address = sample->physical_address;
        access->page_size = sample->data_page_size;
        access->source = sample->data_source;
        access->instruction_latency = sample->instruction_latency;
        if (event->is_traced && !(access->source & (SOURCE_READS | SOURCE_WRITES)))
            access->certainty = ADDRESS_NONE;
    }
    if (access_has_address(access) || access->address)
        locate(reader, stacks, access);
    if (!access_has_address(access))
        access->address = 0;
}

bool access_is_wanted(const Access *access, const Event *event, u64 operations)
{
    if (!event_is_estimated(event))
        return access->certainty == ADDRESS_MEASURED &&
               (!operations || access->source & operations);
    const u64 recorded = str_equal(event->name, ESTIMATED_LOADS)    ? SOURCE_READS
                         : str_equal(event->name, ESTIMATED_STORES) ? SOURCE_WRITES
                                                                    : 0;
    return !access->size || ((!operations || access->source & operations) &&
                             (!recorded || access->source & recorded));
}
