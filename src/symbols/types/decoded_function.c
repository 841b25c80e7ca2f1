#include "symbols/types/decoded_function.h"

#include "base/sort.h"

enum { LONGEST_FUNCTION = 1 << 20 };

static void decode_range(const ProgramTypes *program, u64 start, u64 end, GArray *operations)
{
    const Bytes code = bytes_slice(elf_file_bytes_at(program->file, start), 0, end - start);
    for (u64 at = 0; at < code.size;) {
        const Bytes rest = bytes_slice(code, at, code.size - at);
        MachineOperation operation = {.address = start + at};
        if (!(program->instructions ? operation_decode_x86(&operation, program->instructions, rest)
                                    : operation_decode_arm64(&operation, rest)))
            return;
        g_array_append_val(operations, operation);
        at += operation.size;
    }
}

/* A table's entries are addresses, or offsets from the table. It ends where they stop making sense.
 */
static void add_cases(const ProgramTypes *program, DecodedFunction *code, u64 table, size_t size)
{
    Cursor entries = cursor_over(elf_file_bytes_at(program->file, table), program->file->swap);
    while (cursor_left(&entries) >= size) {
        const u64 entry = cursor_unsigned(&entries, size);
        const u32 index = decoded_function_find(
            code, size == sizeof(u64) ? entry : table + sign_extend(entry, 32));
        if (index == NO_OPERATION)
            return;
        g_array_append_val(code->cases, index);
        code->is_jump_target[index] = true;
    }
}

static void find_cases(const ProgramTypes *program, DecodedFunction *code)
{
    g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
    FOR_EACH(MachineOperation, operation, code->operations) {
        const Sum *sum =
            operation->memory.kind ? &operation->memory.address : &operation->steps->sum;
        const bool may_be_table = operation->memory.kind
                                      ? sum->base == NO_REGISTER && sum->scale == sizeof(u64)
                                      : operation->step_count && sum->is_address;
        if (may_be_table && g_hash_table_add(tried, GSIZE_TO_POINTER(sum->constant))) {
            add_cases(program, code, sum->constant, sizeof(i32));
            add_cases(program, code, sum->constant, sizeof(u64));
        }
    }
}

static bool has_computed_jump(const DecodedFunction *code)
{
    FOR_EACH(MachineOperation, operation, code->operations)
        if (operation->control == CONTROL_COMPUTED_JUMP)
            return true;
    return false;
}

DecodedFunction decoded_function_read(const ProgramTypes *program, const DebugUnit *unit,
                                      Dwarf_Die *function)
{
    DecodedFunction code = {.operations = ARRAY_OF(MachineOperation), .cases = ARRAY_OF(u32)};
    Dwarf_Addr base, start, end, entry = 0;
    u64 size = 0;
    for (ptrdiff_t next = 0;
         (next = split_unit_ranges(unit->body, function, next, &base, &start, &end)) > 0;) {
        entry = entry ?: start; /* compilers list the hot part first */
        if (end - start <= LONGEST_FUNCTION && (size += end - start) <= LONGEST_FUNCTION)
            decode_range(program, start, end, code.operations);
    }
    ARRAY_SORT_BY(MachineOperation, address, code.operations);
    code.entry = decoded_function_find(&code, entry);
    code.is_jump_target = g_new0(bool, code.operations->len);
    for (u32 index = 0; index < code.operations->len; index++)
        if (decoded_function_target(&code, index) != NO_OPERATION)
            code.is_jump_target[decoded_function_target(&code, index)] = true;
    if (has_computed_jump(&code))
        find_cases(program, &code);
    return code;
}

void decoded_function_clear(DecodedFunction *code)
{
    g_array_unref(code->operations);
    g_array_unref(code->cases);
    g_free(code->is_jump_target);
}

u32 decoded_function_from(const DecodedFunction *code, u64 address)
{
    return address ? (u32)UPPER_BOUND(MachineOperation, address, code->operations->data,
                                      code->operations->len, address - 1)
                   : 0;
}

u32 decoded_function_find(const DecodedFunction *code, u64 address)
{
    const u32 index = decoded_function_from(code, address);
    return index < code->operations->len && decoded_function_at(code, index)->address == address
               ? index
               : NO_OPERATION;
}

u32 decoded_function_target(const DecodedFunction *code, u32 index)
{
    const MachineOperation *operation = decoded_function_at(code, index);
    return operation->control == CONTROL_BRANCH || operation->control == CONTROL_JUMP
               ? decoded_function_find(code, operation->target)
               : NO_OPERATION;
}

bool decoded_function_runs_on(const DecodedFunction *code, u32 index)
{
    const MachineOperation *operation = decoded_function_at(code, index);
    return operation_continues(operation) && index + 1 < code->operations->len &&
           operation[1].address == operation->address + operation->size;
}
