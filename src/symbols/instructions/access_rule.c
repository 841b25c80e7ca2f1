#include "symbols/instructions/access_rule.h"

#include "symbols/contents.h"
#include "symbols/instructions/address_derivation.h"

enum { LONGEST_LOOK_AHEAD = 4, LONGEST_LOOP = 16 };

static bool is_repeated(const DecodedInstruction *instruction)
{
    return instruction->is.meta.category == ZYDIS_CATEGORY_STRINGOP &&
           instruction->is.attributes &
               (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE);
}

/* True of instructions that name an address, but do not wait for memory. */
static bool only_hints(const DecodedInstruction *instruction)
{
    const ZydisInstructionCategory category = instruction->is.meta.category;
    return category == ZYDIS_CATEGORY_NOP || category == ZYDIS_CATEGORY_WIDENOP ||
           category == ZYDIS_CATEGORY_PREFETCH;
}

/* Ignores the stack accesses of pushes, pops, calls and returns. For a string copy, returns the
 * destination. */
static const ZydisDecodedOperand *memory_operand(const DecodedInstruction *instruction)
{
    const unsigned count = is_repeated(instruction)  ? instruction->is.operand_count
                           : only_hints(instruction) ? 0
                                                     : instruction->is.operand_count_visible;
    for (const ZydisDecodedOperand *operand = instruction->operands;
         operand < instruction->operands + count; operand++)
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
            operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN)
            return operand;
    return NULL;
}

/* True of thread-local data, a vector of addresses, and a bit test at any distance from its
 * operand. */
static bool needs_more_than_registers(const DecodedInstruction *instruction,
                                      const ZydisDecodedOperand *memory)
{
    const ZydisMnemonic mnemonic = instruction->is.mnemonic;
    const bool tests_bit = mnemonic == ZYDIS_MNEMONIC_BT || mnemonic == ZYDIS_MNEMONIC_BTC ||
                           mnemonic == ZYDIS_MNEMONIC_BTR || mnemonic == ZYDIS_MNEMONIC_BTS;
    return memory->mem.type != ZYDIS_MEMOP_TYPE_MEM || memory->mem.segment == ZYDIS_REGISTER_FS ||
           memory->mem.segment == ZYDIS_REGISTER_GS ||
           (tests_bit && instruction->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER);
}

static u64 displacement(const DecodedInstruction *instruction, const ZydisDecodedOperand *memory)
{
    return (u64)memory->mem.disp.value + (memory->mem.base == ZYDIS_REGISTER_RIP
                                              ? instruction->address + instruction->is.length
                                              : 0);
}

/* `x++` may be three instructions, of which only the load is ever slow. */
static bool is_written_back(InstructionReader *reader, const Binary *binary,
                            const DecodedInstruction *load, const ZydisDecodedOperand *read)
{
    DecodedInstruction next = *load;
    for (unsigned i = 0; i < LONGEST_LOOK_AHEAD; i++) {
        if (next.is.meta.branch_type ||
            instruction_writes(&next, instruction_register(read->mem.base)) ||
            instruction_writes(&next, instruction_register(read->mem.index)) ||
            !instruction_decode_at(reader, binary, next.address + next.is.length, &next))
            return false;
        const ZydisDecodedOperand *memory = memory_operand(&next);
        if (memory && memory->actions & ZYDIS_OPERAND_ACTION_WRITE &&
            memory->mem.base == read->mem.base && memory->mem.index == read->mem.index &&
            memory->mem.scale == read->mem.scale && memory->mem.segment == read->mem.segment &&
            displacement(&next, memory) == displacement(load, read))
            return true;
    }
    return false;
}

/* A `while` loop is entered by a jump to its test, which follows its body. A thread at the test has
 * either just made the body's last access or is going to make it. The address is the same in both
 * cases if nothing on the way round the loop changes its registers. */
static bool loops_back_to(InstructionReader *reader, const Binary *binary, DecodedInstruction next,
                          const DecodedInstruction *access)
{
    const ZydisDecodedOperand *memory = memory_operand(access);
    bool is_in_body = false;
    for (unsigned i = 0; i < LONGEST_LOOP; i++) {
        if (instruction_writes(&next, instruction_register(memory->mem.base)) ||
            instruction_writes(&next, instruction_register(memory->mem.index)))
            return false;
        if (next.address == access->address)
            return true;
        const u64 target = instruction_jump_target(&next);
        const bool jumps_back = target && target <= access->address;
        if (is_in_body ? next.is.meta.branch_type
                       : !jumps_back && (!instruction_falls_through(&next) ||
                                         target == access->address + access->is.length))
            return false;
        is_in_body |= jumps_back;
        if (!instruction_decode_at(reader, binary,
                                   jumps_back ? target : next.address + next.is.length, &next))
            return false;
    }
    return false;
}

/* A load often overwrites its index register. The rest of the operand still locates the array. */
static bool find_array(AccessRule *rule, InstructionReader *reader, const Binary *binary,
                       const DecodedInstruction *instruction, const ZydisDecodedOperand *memory)
{
    ZydisDecodedOperand without_index = *memory, without_base = *memory;
    without_index.mem.index = without_base.mem.base = ZYDIS_REGISTER_NONE;
    return memory->mem.index &&
           (address_formula_derive(&rule->formula, reader, binary, instruction, &without_index,
                                   true) ||
            (memory->mem.scale == 1 && address_formula_derive(&rule->formula, reader, binary,
                                                              instruction, &without_base, true)));
}

static AddressCertainty describe(AccessRule *rule, InstructionReader *reader, const Binary *binary,
                                 const DecodedInstruction *instruction, bool has_run)
{
    const ZydisDecodedOperand *memory = memory_operand(instruction);
    if (!memory)
        return ADDRESS_NONE;
    rule->back = has_run ? instruction->is.length : 0;
    rule->size = (u8)CLAMP(memory->size / 8, 1, G_MAXUINT8);
    rule->reads = memory->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
    rule->writes = memory->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    rule->locks = instruction->is.attributes & ZYDIS_ATTRIB_HAS_LOCK ||
                  instruction->is.mnemonic == ZYDIS_MNEMONIC_XCHG;
    rule->is_written_back = !rule->writes && is_written_back(reader, binary, instruction, memory);
    if (needs_more_than_registers(instruction, memory))
        return ADDRESS_NOT_IN_REGISTERS;
    return address_formula_derive(&rule->formula, reader, binary, instruction, memory, has_run)
               ? ADDRESS_ESTIMATED
           : find_array(rule, reader, binary, instruction, memory) ? ADDRESS_WITHOUT_INDEX
                                                                   : ADDRESS_OVERWRITTEN;
}

static AddressCertainty choose(AccessRule *rule, InstructionReader *reader, const Binary *binary,
                               u64 address, bool guesses)
{
    const Start start = instruction_start_at(reader, binary, address);
    DecodedInstruction next, previous;
    if (start < START_PLAIN || !instruction_decode_at(reader, binary, address, &next))
        return ADDRESS_WITHOUT_CODE;
    /* A REP instruction is interrupted midway and restarts, so the sample is its own. */
    const bool follows_access = start != START_OF_FUNCTION && !is_repeated(&next) &&
                                instruction_decode_before(reader, binary, address, &previous) &&
                                instruction_falls_through(&previous) && !is_repeated(&previous) &&
                                memory_operand(&previous);
    if (follows_access && start == START_JOINED && !guesses &&
        !loops_back_to(reader, binary, next, &previous))
        return ADDRESS_AFTER_JOIN;
    return describe(rule, reader, binary, follows_access ? &previous : &next, follows_access);
}

void access_rule_derive(AccessRule *rule, InstructionReader *reader, const Binary *binary,
                        u64 offset, bool guesses)
{
    const ElfFile *file = binary_user_file(binary);
    u64 address;
    *rule = (AccessRule){.certainty = ADDRESS_WITHOUT_CODE};
    if (file && elf_file_address_of(file, offset, &address))
        rule->certainty = choose(rule, reader, binary, address, guesses);
}
