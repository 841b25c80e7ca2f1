#include "symbols/instructions/decoded_instruction.h"
#include "symbols/instructions/operation.h"

enum { RSP = 7, RBP = 6, CANARY_OFFSET = 0x28, LONGEST_SHIFT = 30 };

static u8 number_of(ZydisRegister part)
{
    const int number = instruction_register(part);
    return number < 0 ? NO_REGISTER : (u8)number;
}

/* NO_REGISTER unless the operand is a general register of at least that many bits. */
static u8 register_of(const ZydisDecodedOperand *operand, unsigned bits)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->size >= bits
               ? number_of(operand->reg.value)
               : NO_REGISTER;
}

static Sum address_of(const DecodedInstruction *instruction, const ZydisDecodedOperand *memory)
{
    if (memory->mem.base == ZYDIS_REGISTER_RIP)
        return sum_at(instruction->address + instruction->info.length +
                      (u64)memory->mem.disp.value);
    Sum sum =
        sum_scaled(number_of(memory->mem.base), number_of(memory->mem.index), memory->mem.scale);
    sum.constant = (u64)memory->mem.disp.value;
    return sum;
}

/* The kernel reaches a per-CPU variable through %gs, at the address of its symbol. */
static MemoryKind kind_of(const ZydisDecodedOperand *memory, Sum *address)
{
    const bool is_fixed = address->base == NO_REGISTER && address->index == NO_REGISTER;
    if (memory->mem.segment != ZYDIS_REGISTER_FS && memory->mem.segment != ZYDIS_REGISTER_GS)
        return memory->mem.type == ZYDIS_MEMOP_TYPE_MEM ? MEMORY_DATA : MEMORY_COMPUTED;
    if (is_fixed && address->constant == CANARY_OFFSET)
        return MEMORY_CANARY;
    address->is_address |= address->base == NO_REGISTER;
    return memory->mem.segment == ZYDIS_REGISTER_GS ? MEMORY_DATA : MEMORY_THREAD_LOCAL;
}

static void describe_memory(MachineOperation *operation, const DecodedInstruction *instruction)
{
    const ZydisDecodedOperand *memory = instruction_memory_operand(instruction);
    if (!memory)
        return;
    Sum address = address_of(instruction, memory);
    const MemoryKind kind = kind_of(memory, &address);
    operation->memory = (MemoryOperand){.kind = (u8)kind,
                                        .writes = memory->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
                                        .is_wide = memory->size > 64 || operation->is_repeated,
                                        .size = MAX(memory->size / 8, 1),
                                        .address = address};
}

static void describe_control(MachineOperation *operation, const DecodedInstruction *instruction)
{
    const ZydisDecodedOperand *first = instruction->operands;
    const ZydisMnemonic mnemonic = instruction->info.mnemonic;
    const ZydisInstructionCategory category = instruction->info.meta.category;
    if ((category == ZYDIS_CATEGORY_CALL || instruction_is_jump(instruction)) &&
        first->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && first->imm.is_relative)
        operation->target = instruction->address + instruction->info.length + first->imm.value.u;
    if (category == ZYDIS_CATEGORY_CALL)
        operation->control = CONTROL_CALL;
    else if (category == ZYDIS_CATEGORY_COND_BR)
        operation->control = CONTROL_BRANCH;
    else if (mnemonic == ZYDIS_MNEMONIC_JMP)
        operation->control = operation->target ? CONTROL_JUMP : CONTROL_COMPUTED_JUMP;
    else if (category == ZYDIS_CATEGORY_RET)
        operation->control = CONTROL_RETURN;
    else if (mnemonic == ZYDIS_MNEMONIC_UD2 || mnemonic == ZYDIS_MNEMONIC_INT3)
        operation->control = CONTROL_TRAP;
    operation->is_padding = mnemonic == ZYDIS_MNEMONIC_NOP || mnemonic == ZYDIS_MNEMONIC_INT3;
}

/* The register that has an operand's value, after loading it if it is in memory. */
static u8 fetch(MachineOperation *operation, const ZydisDecodedOperand *operand)
{
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
        return register_of(operand, 32);
    if (operand->size == 64)
        operation_add(operation, STEP_LOAD, SCRATCH_REGISTER, sum_of(NO_REGISTER, 0));
    else
        operation->written |= BIT(SCRATCH_REGISTER);
    return SCRATCH_REGISTER;
}

static void add_stack_access(MachineOperation *operation, OperationStepKind kind, u8 operand,
                             Sum address)
{
    if (!operation->memory.kind) {
        operation->memory = (MemoryOperand){.kind = MEMORY_PUSH_OR_POP,
                                            .writes = kind == STEP_STORE,
                                            .size = sizeof(u64),
                                            .address = address};
        operation_add(operation, kind, operand, sum_of(NO_REGISTER, 0));
    }
}

static bool add_stack_steps(MachineOperation *operation, const DecodedInstruction *instruction)
{
    const u8 first = register_of(instruction->operands, 64);
    switch (instruction->info.mnemonic) {
    case ZYDIS_MNEMONIC_PUSH:
        add_stack_access(operation, STEP_STORE, first, sum_of(RSP, -sizeof(u64)));
        operation_add(operation, STEP_SET, RSP, sum_of(RSP, -sizeof(u64)));
        return true;
    case ZYDIS_MNEMONIC_POP:
        add_stack_access(operation, STEP_LOAD, first, sum_of(RSP, 0));
        operation_add(operation, STEP_SET, RSP, sum_of(RSP, sizeof(u64)));
        return true;
    case ZYDIS_MNEMONIC_LEAVE:
        operation_add(operation, STEP_SET, RSP, sum_of(RBP, sizeof(u64)));
        add_stack_access(operation, STEP_LOAD, RBP, sum_of(RBP, 0));
        return true;
    case ZYDIS_MNEMONIC_CALL:
        operation->callee = fetch(operation, instruction->operands);
        return true;
    default:
        return false;
    }
}

static bool add_step(MachineOperation *operation, OperationStepKind kind, u8 result, Sum sum)
{
    operation_add(operation, kind, result, sum);
    return true;
}

/* For `result` = `left` with a constant. */
static bool add_constant_step(MachineOperation *operation, ZydisMnemonic mnemonic,
                              OperationStepKind set, u8 result, u8 left, u64 constant)
{
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
        return add_step(operation, set, result, sum_of(NO_REGISTER, constant));
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_INC:
        return add_step(operation, set, result, sum_of(left, constant));
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_DEC:
        return add_step(operation, set, result, sum_of(left, -constant));
    case ZYDIS_MNEMONIC_IMUL:
        return add_step(operation, set, result, sum_scaled(NO_REGISTER, left, (i32)constant));
    case ZYDIS_MNEMONIC_NEG:
        return add_step(operation, set, result, sum_scaled(NO_REGISTER, left, -1));
    case ZYDIS_MNEMONIC_SHL:
        return constant <= LONGEST_SHIFT &&
               add_step(operation, set, result, sum_scaled(NO_REGISTER, left, 1 << constant));
    case ZYDIS_MNEMONIC_AND:
        return add_step(operation, STEP_MASK, result, sum_of(left, constant));
    default:
        return false;
    }
}

/* For `result` = `result` with another register. */
static bool add_register_step(MachineOperation *operation, const DecodedInstruction *instruction,
                              OperationStepKind set, u8 result, u8 right)
{
    switch (instruction->info.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
        return add_step(operation, set, result, sum_of(right, 0));
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_CDQE:
        return add_step(operation, STEP_SET_WORD, result, sum_of(right, 0));
    case ZYDIS_MNEMONIC_ADD:
        return add_step(operation, set, result, sum_scaled(result, right, 1));
    case ZYDIS_MNEMONIC_SUB:
        return add_step(operation, set, result, sum_scaled(result, right, -1));
    case ZYDIS_MNEMONIC_XOR:
        return result == right && add_step(operation, set, result, sum_of(NO_REGISTER, 0));
    case ZYDIS_MNEMONIC_IMUL:
        return instruction->info.operand_count_visible == 2 &&
               add_step(operation, STEP_MULTIPLY, result, sum_scaled(result, right, 1));
    default:
        return instruction->info.meta.category == ZYDIS_CATEGORY_CMOV && set == STEP_SET &&
               add_step(operation, STEP_CHOOSE, result, sum_scaled(result, right, 1));
    }
}

/* False unless the steps account for every register that the instruction writes. */
static bool add_steps(MachineOperation *operation, const DecodedInstruction *instruction)
{
    const ZydisDecodedOperand *operands = instruction->operands;
    const ZydisMnemonic mnemonic = instruction->info.mnemonic;
    const unsigned visible = instruction->info.operand_count_visible;
    const u8 result = register_of(operands, 32);
    const OperationStepKind set = operands->size == 64 ? STEP_SET : STEP_SET_WORD;
    if (mnemonic == ZYDIS_MNEMONIC_MOV && operands->type == ZYDIS_OPERAND_TYPE_MEMORY)
        return add_step(operation, STEP_STORE, register_of(&operands[1], 64),
                        sum_of(NO_REGISTER, 0));
    if (result == NO_REGISTER)
        return false;
    if (mnemonic == ZYDIS_MNEMONIC_LEA)
        return add_step(operation, set, result, address_of(instruction, &operands[1]));
    if (visible == 1)
        return mnemonic != ZYDIS_MNEMONIC_IMUL &&
               add_constant_step(operation, mnemonic, set, result, result, 1);
    const ZydisDecodedOperand *last = &operands[visible == 3 ? 2 : 1];
    const bool has_constant = last->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    const u8 other = fetch(operation, last - has_constant);
    return other != NO_REGISTER &&
           (has_constant
                ? add_constant_step(operation, mnemonic, set, result, other, last->imm.value.u)
                : add_register_step(operation, instruction, set, result, other));
}

bool operation_decode_x86(MachineOperation *operation, const InstructionReader *reader, Bytes code)
{
    DecodedInstruction instruction = {0};
    if (!instruction_decode(reader, code, operation->address, &instruction))
        return false;
    operation->size = instruction.info.length;
    operation->mnemonic = instruction_mnemonic(reader, &instruction);
    operation->is_repeated = instruction_is_repeated(&instruction);
    operation->callee = NO_REGISTER;
    describe_memory(operation, &instruction);
    describe_control(operation, &instruction);
    if (!add_stack_steps(operation, &instruction) && !add_steps(operation, &instruction))
        for (int number = 0; number < REGISTER_COUNT; number++)
            operation->written |= instruction_writes(&instruction, number) ? BIT(number) : 0;
    return true;
}
