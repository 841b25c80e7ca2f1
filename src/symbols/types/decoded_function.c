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

DecodedFunction decoded_function_read(const ProgramTypes *program, const DebugUnit *unit,
                                      Dwarf_Die *function)
{
    DecodedFunction code = {.operations = ARRAY_OF(MachineOperation)};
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
    return code;
}

void decoded_function_clear(DecodedFunction *code)
{
    g_array_unref(code->operations);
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
