#include "symbols/types/function_code.h"

#include "base/sort.h"

enum { LONGEST_FUNCTION = 1 << 20 };

static void decode_range(const ProgramTypes *program, u64 start, u64 end, GArray *operations)
{
    const Bytes code = bytes_slice(elf_file_bytes_at(program->file, start), 0, end - start);
    for (u64 at = 0; at < code.size;) {
        const Bytes rest = bytes_slice(code, at, code.size - at);
        Operation operation = {.address = start + at};
        if (!(program->instructions ? operation_decode_x86(&operation, program->instructions, rest)
                                    : operation_decode_arm64(&operation, rest)))
            return;
        g_array_append_val(operations, operation);
        at += operation.size;
    }
}

FunctionCode function_code_read(const ProgramTypes *program, const DebugUnit *unit,
                                Dwarf_Die *function)
{
    FunctionCode code = {.operations = ARRAY_OF(Operation)};
    Dwarf_Addr base, start, end, entry = 0;
    u64 size = 0;
    for (ptrdiff_t next = 0;
         (next = split_unit_ranges(unit->body, function, next, &base, &start, &end)) > 0;) {
        entry = entry ?: start; /* compilers list the hot part first */
        if (end - start <= LONGEST_FUNCTION && (size += end - start) <= LONGEST_FUNCTION)
            decode_range(program, start, end, code.operations);
    }
    ARRAY_SORT_BY(Operation, address, code.operations);
    code.entry = function_code_find(&code, entry);
    code.is_jump_target = g_new0(bool, code.operations->len);
    for (u32 index = 0; index < code.operations->len; index++)
        if (function_code_target(&code, index) != NO_OPERATION)
            code.is_jump_target[function_code_target(&code, index)] = true;
    return code;
}

void function_code_clear(FunctionCode *code)
{
    g_array_unref(code->operations);
    g_free(code->is_jump_target);
}

u32 function_code_from(const FunctionCode *code, u64 address)
{
    return address ? (u32)UPPER_BOUND(Operation, address, code->operations->data,
                                      code->operations->len, address - 1)
                   : 0;
}

u32 function_code_find(const FunctionCode *code, u64 address)
{
    const u32 index = function_code_from(code, address);
    return index < code->operations->len && function_code_at(code, index)->address == address
               ? index
               : NO_OPERATION;
}

u32 function_code_target(const FunctionCode *code, u32 index)
{
    const Operation *operation = function_code_at(code, index);
    return operation->control == CONTROL_BRANCH || operation->control == CONTROL_JUMP
               ? function_code_find(code, operation->target)
               : NO_OPERATION;
}

bool function_code_runs_on(const FunctionCode *code, u32 index)
{
    const Operation *operation = function_code_at(code, index);
    return operation_continues(operation) && index + 1 < code->operations->len &&
           operation[1].address == operation->address + operation->size;
}
