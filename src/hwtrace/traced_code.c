#include "hwtrace/traced_code.h"

#define KERNEL_START_32 UINT64_C(0xbf000000) /* where 32-bit Arm's modules are */

typedef struct {
    u32 before, after;
    bool is_known;
} FunctionReach;

void traced_code_init(TracedCode *code, const Model *model, const Catalog *catalog, bool is_64_bit)
{
    *code = (TracedCode){.model = model,
                         .catalog = catalog,
                         .kernel_start = is_64_bit ? BIT(63) : KERNEL_START_32,
                         .functions = intern_table_new(sizeof(FunctionReach))};
}

void traced_code_clear(TracedCode *code)
{
    intern_table_free(code->functions);
}

void traced_code_enter(TracedCode *code, ThreadId thread, u64 time)
{
    const ThreadView view = model_thread(code->model, thread.pid, thread.tid, time);
    code->thread = thread;
    code->time = time;
    code->until = view.until;
    code->space = view.space;
    code->execution = view.life ? thread_execution_at(view.life, time) : NULL;
    for (const Execution *later = view.life ? view.life->process->execution : NULL;
         later != code->execution; later = later->earlier)
        code->until = MIN(code->until, later->since);
    code->current.size = code->found = 0;
}

static MappingSpan find_mapping(TracedCode *code, u64 address)
{
    const AddressSpace *space =
        address >= code->kernel_start ? model_kernel(code->model) : code->space;
    const MappingSpan span = address_space_find(space, address, code->time);
    code->until = MIN(code->until, span.until);
    return span;
}

bool traced_code_find_span(TracedCode *code, u64 address)
{
    for (unsigned i = 0; i < MIN(code->found, RECENT_CODE_SPANS); i++)
        if (address - code->recent[i].start < code->recent[i].size) {
            code->current = code->recent[i];
            return true;
        }
    const MappingSpan mapped = find_mapping(code, address);
    if (!mapped.mapping)
        return false;
    const Binary *binary = catalog_binary(code->catalog, mapped.mapping->binary);
    const u64 offset = address + mapped.mapping->to_offset;
    u64 first;
    const Bytes bytes = executed_code_around(binary, offset, &first);
    if (offset - first >= bytes.size)
        return false;
    const u64 before = MIN(offset - first, address - mapped.start);
    const u64 after = MIN(bytes.size - (offset - first), mapped.end - address);
    code->current = code->recent[code->found++ % RECENT_CODE_SPANS] =
        (CodeSpan){.start = address - before,
                   .size = before + after,
                   .bytes = bytes.data + (offset - first - before),
                   .binary = binary,
                   .to_offset = mapped.mapping->to_offset};
    return true;
}

const Binary *traced_code_binary(TracedCode *code, u64 address, u64 *offset)
{
    const Mapping *mapping = find_mapping(code, address).mapping;
    *offset = address + (mapping ? mapping->to_offset : 0);
    return mapping ? catalog_binary(code->catalog, mapping->binary) : NULL;
}

AddressRange traced_code_function(TracedCode *code, u64 address)
{
    const u64 key = (uintptr_t)traced_code_at(code, address).data;
    FunctionReach *reach = intern(code->functions, &key, sizeof key);
    if (key && !reach->is_known) {
        const u64 offset = address + code->current.to_offset;
        const FileRange function = binary_function_range(code->current.binary, offset);
        *reach = (FunctionReach){.before = function.end ? (u32)(offset - function.start) : 0,
                                 .after = function.end ? (u32)(function.end - offset) : 0,
                                 .is_known = true};
    }
    return (AddressRange){.start = address - reach->before, .end = address + reach->after};
}
