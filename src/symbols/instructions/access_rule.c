#include "symbols/instructions/access_rule.h"

#include "symbols/elf/elf_layout.h"
#include "symbols/instructions/decoded_instruction.h"

enum { LONGEST_LOOK_AHEAD = 4, LONGEST_LOOK_BACK = 16, LONGEST_LOOP = 16 };
enum { DWARF_RDX = 1, DWARF_IP = FORMULA_REGISTERS - 1 };

typedef struct {
    AddressFormula *formula;
    u64 sampled_at;
    DecodedInstruction ran[LONGEST_LOOK_BACK]; /* the latest first */
    int ran_count;
    bool has_failed;
} Derivation;

/* A `position` asks for a value just before `ran[position]`, or with this, at the sample. */
enum { AS_SAMPLED = -1 };

static u8 give_up(Derivation *derivation)
{
    derivation->has_failed = true;
    return 0;
}

static u8 step(Derivation *derivation, FormulaStep next)
{
    AddressFormula *formula = derivation->formula;
    if (formula->count == MOST_FORMULA_STEPS)
        return give_up(derivation);
    formula->steps[formula->count] = next;
    return formula->count++;
}

static u8 constant(Derivation *derivation, u64 value)
{
    return step(derivation,
                (FormulaStep){.operation = FORMULA_CONSTANT, .bits = 64, .constant = value});
}

static u8 sampled(Derivation *derivation, u64 number)
{
    return step(derivation,
                (FormulaStep){.operation = FORMULA_SAMPLED, .bits = 64, .constant = number});
}

static u8 combine(Derivation *derivation, FormulaOperation operation, u8 bits, u8 left, u8 right)
{
    return step(derivation,
                (FormulaStep){.operation = operation, .bits = bits, .left = left, .right = right});
}

static u8 result_of(Derivation *derivation, int position, int number);

static u8 register_value(Derivation *derivation, int position, ZydisRegister part)
{
    const int number = instruction_register(part);
    if (derivation->has_failed || number < 0 ||
        (part >= ZYDIS_REGISTER_AH && part <= ZYDIS_REGISTER_BH))
        return give_up(derivation);
    bool has_changed = false;
    for (int i = 0; i < derivation->ran_count; i++) {
        if (!instruction_writes(&derivation->ran[i], number))
            continue;
        if (i > position && has_changed)
            return result_of(derivation, i, number);
        has_changed |= i <= position;
    }
    return has_changed ? give_up(derivation) : sampled(derivation, (u64)number);
}

static u8 address_of(Derivation *derivation, int position, const DecodedInstruction *instruction,
                     const ZydisDecodedOperand *memory)
{
    const u8 bits = instruction->info.address_width;
    const bool is_relative = memory->mem.base == ZYDIS_REGISTER_RIP;
    const u64 past_sample =
        instruction->address + instruction->info.length - derivation->sampled_at;
    u8 sum = constant(derivation, (u64)memory->mem.disp.value + (is_relative ? past_sample : 0));
    if (memory->mem.base) {
        const u8 base = is_relative ? sampled(derivation, DWARF_IP)
                                    : register_value(derivation, position, memory->mem.base);
        sum = combine(derivation, FORMULA_ADD, bits, sum, base);
    }
    if (memory->mem.index) {
        const u8 index = register_value(derivation, position, memory->mem.index);
        const u8 scale = constant(derivation, memory->mem.scale);
        const u8 scaled = combine(derivation, FORMULA_MULTIPLY, 64, index, scale);
        sum = combine(derivation, FORMULA_ADD, bits, sum, scaled);
    }
    return sum;
}

static u8 operand_value(Derivation *derivation, int position, unsigned index)
{
    const DecodedInstruction *instruction = &derivation->ran[position];
    const ZydisDecodedOperand *operand = &instruction->operands[index];
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return constant(derivation, operand->imm.value.u);
    if (instruction->info.mnemonic == ZYDIS_MNEMONIC_LEA)
        return address_of(derivation, position, instruction, operand);
    if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
        return give_up(derivation);
    const u8 whole = register_value(derivation, position, operand->reg.value);
    return operand->size == 64 ? whole
                               : combine(derivation, FORMULA_NARROW, (u8)operand->size, whole, 0);
}

/* FORMULA_CONSTANT if a formula cannot repeat the instruction. */
static FormulaOperation operation_of(const DecodedInstruction *instruction)
{
    static const struct {
        ZydisMnemonic mnemonic;
        FormulaOperation operation;
    } known[] = {
        {ZYDIS_MNEMONIC_MOV, FORMULA_NARROW},
        {ZYDIS_MNEMONIC_MOVZX, FORMULA_NARROW},
        {ZYDIS_MNEMONIC_LEA, FORMULA_NARROW},
        {ZYDIS_MNEMONIC_MOVSX, FORMULA_EXTEND_SIGN},
        {ZYDIS_MNEMONIC_MOVSXD, FORMULA_EXTEND_SIGN},
        {ZYDIS_MNEMONIC_CDQE, FORMULA_EXTEND_SIGN},
        {ZYDIS_MNEMONIC_ADD, FORMULA_ADD},
        {ZYDIS_MNEMONIC_SUB, FORMULA_SUBTRACT},
        {ZYDIS_MNEMONIC_IMUL, FORMULA_MULTIPLY},
        {ZYDIS_MNEMONIC_MUL, FORMULA_MULTIPLY_HIGH},
        {ZYDIS_MNEMONIC_AND, FORMULA_AND},
        {ZYDIS_MNEMONIC_OR, FORMULA_OR},
        {ZYDIS_MNEMONIC_XOR, FORMULA_XOR},
        {ZYDIS_MNEMONIC_SHL, FORMULA_SHIFT_LEFT},
        {ZYDIS_MNEMONIC_SHR, FORMULA_SHIFT_RIGHT},
        {ZYDIS_MNEMONIC_SAR, FORMULA_SHIFT_RIGHT_SIGNED},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (known[i].mnemonic == instruction->info.mnemonic)
            return known[i].operation;
    return FORMULA_CONSTANT;
}

/* The value that `ran[position]` left in a register. */
static u8 result_of(Derivation *derivation, int position, int number)
{
    const DecodedInstruction *instruction = &derivation->ran[position];
    const ZydisDecodedOperand *operands = instruction->operands;
    const FormulaOperation operation = operation_of(instruction);
    const unsigned visible = instruction->info.operand_count_visible;
    const u8 bits = (u8)operands->size;
    /* A result under 32 bits keeps part of the old value. MUL is how compilers divide. */
    if (!operation || bits < 32 || (operation == FORMULA_MULTIPLY && visible == 1) ||
        (operation == FORMULA_MULTIPLY_HIGH && number != DWARF_RDX))
        return give_up(derivation);
    if (operation == FORMULA_NARROW || operation == FORMULA_EXTEND_SIGN)
        return step(derivation, (FormulaStep){.operation = operation,
                                              .bits = bits,
                                              .left = operand_value(derivation, position, 1),
                                              .constant = operands[1].size});
    const unsigned first = visible == 3;
    const u8 left = operand_value(derivation, position, first);
    const u8 right = operand_value(derivation, position, first + 1);
    return combine(derivation, operation, bits, left, right);
}

/* Collects the instructions that certainly ran just before, with no call or jump among them. */
static void look_back(Derivation *derivation, InstructionReader *reader, const Binary *binary)
{
    for (DecodedInstruction *earlier = derivation->ran + 1;
         earlier < derivation->ran + LONGEST_LOOK_BACK; earlier++) {
        const u64 address = earlier[-1].address;
        if (instruction_start_at(reader, binary, address) != START_PLAIN ||
            !instruction_decode_before(reader, binary, address, earlier) ||
            !instruction_falls_through(earlier))
            return;
        derivation->ran_count++;
    }
}

/* The sample is at `instruction`, or just after it if it `has_run`. It may then have overwritten
 * its own address registers, which are recomputed from the straight-line code before it. False if
 * that is not possible. */
static bool derive_formula(AddressFormula *formula, InstructionReader *reader, const Binary *binary,
                           const DecodedInstruction *instruction, const ZydisDecodedOperand *memory,
                           bool has_run)
{
    Derivation derivation = {.formula = formula,
                             .sampled_at =
                                 instruction->address + (has_run ? instruction->info.length : 0),
                             .ran = {*instruction},
                             .ran_count = has_run};
    formula->count = 0;
    if (has_run)
        look_back(&derivation, reader, binary);
    address_of(&derivation, has_run ? 0 : AS_SAMPLED, instruction, memory);
    return !derivation.has_failed;
}

/* True of thread-local data, a vector of addresses, and a bit test whose index is a register. */
static bool needs_more_than_registers(const DecodedInstruction *instruction,
                                      const ZydisDecodedOperand *memory)
{
    const ZydisMnemonic mnemonic = instruction->info.mnemonic;
    const bool tests_bit = mnemonic == ZYDIS_MNEMONIC_BT || mnemonic == ZYDIS_MNEMONIC_BTC ||
                           mnemonic == ZYDIS_MNEMONIC_BTR || mnemonic == ZYDIS_MNEMONIC_BTS;
    return memory->mem.type != ZYDIS_MEMOP_TYPE_MEM || memory->mem.segment == ZYDIS_REGISTER_FS ||
           memory->mem.segment == ZYDIS_REGISTER_GS ||
           (tests_bit && instruction->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER);
}

static u64 displacement(const DecodedInstruction *instruction, const ZydisDecodedOperand *memory)
{
    return (u64)memory->mem.disp.value + (memory->mem.base == ZYDIS_REGISTER_RIP
                                              ? instruction->address + instruction->info.length
                                              : 0);
}

/* `x++` may be three instructions, of which only the load is ever slow. */
static bool is_written_back(InstructionReader *reader, const Binary *binary,
                            const DecodedInstruction *load, const ZydisDecodedOperand *read)
{
    DecodedInstruction next = *load;
    for (unsigned i = 0; i < LONGEST_LOOK_AHEAD; i++) {
        if (next.info.meta.branch_type ||
            instruction_writes(&next, instruction_register(read->mem.base)) ||
            instruction_writes(&next, instruction_register(read->mem.index)) ||
            !instruction_decode_at(reader, binary, next.address + next.info.length, &next))
            return false;
        const ZydisDecodedOperand *memory = instruction_memory_operand(&next);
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
    const ZydisDecodedOperand *memory = instruction_memory_operand(access);
    bool is_in_body = false;
    for (unsigned i = 0; i < LONGEST_LOOP; i++) {
        if (instruction_writes(&next, instruction_register(memory->mem.base)) ||
            instruction_writes(&next, instruction_register(memory->mem.index)))
            return false;
        if (next.address == access->address)
            return true;
        const u64 target = instruction_jump_target(&next);
        const bool jumps_back = target && target <= access->address;
        if (is_in_body ? next.info.meta.branch_type
                       : !jumps_back && (!instruction_falls_through(&next) ||
                                         target == access->address + access->info.length))
            return false;
        is_in_body |= jumps_back;
        if (!instruction_decode_at(reader, binary,
                                   jumps_back ? target : next.address + next.info.length, &next))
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
           (derive_formula(&rule->formula, reader, binary, instruction, &without_index, true) ||
            (memory->mem.scale == 1 &&
             derive_formula(&rule->formula, reader, binary, instruction, &without_base, true)));
}

static AddressCertainty describe(AccessRule *rule, InstructionReader *reader, const Binary *binary,
                                 const DecodedInstruction *instruction, bool has_run)
{
    const ZydisDecodedOperand *memory = instruction_memory_operand(instruction);
    if (!memory)
        return ADDRESS_NONE;
    rule->back = has_run ? instruction->info.length : 0;
    rule->size = (u8)CLAMP(memory->size / 8, 1, G_MAXUINT8);
    rule->reads = memory->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
    rule->writes = memory->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    rule->locks = instruction->info.attributes & ZYDIS_ATTRIB_HAS_LOCK ||
                  instruction->info.mnemonic == ZYDIS_MNEMONIC_XCHG;
    rule->is_written_back = !rule->writes && is_written_back(reader, binary, instruction, memory);
    if (needs_more_than_registers(instruction, memory))
        return ADDRESS_NOT_IN_REGISTERS;
    return derive_formula(&rule->formula, reader, binary, instruction, memory, has_run)
               ? ADDRESS_ESTIMATED
           : find_array(rule, reader, binary, instruction, memory) ? ADDRESS_WITHOUT_INDEX
                                                                   : ADDRESS_OVERWRITTEN;
}

static AddressCertainty choose(AccessRule *rule, InstructionReader *reader, const Binary *binary,
                               u64 address, bool guesses)
{
    const InstructionStart start = instruction_start_at(reader, binary, address);
    DecodedInstruction next, previous;
    if (start < START_PLAIN || !instruction_decode_at(reader, binary, address, &next))
        return ADDRESS_WITHOUT_CODE;
    /* A REP instruction is interrupted midway and restarts, so the sample is its own. */
    const bool follows_access = start != START_OF_FUNCTION && !instruction_is_repeated(&next) &&
                                instruction_decode_before(reader, binary, address, &previous) &&
                                instruction_falls_through(&previous) &&
                                !instruction_is_repeated(&previous) &&
                                instruction_memory_operand(&previous);
    if (follows_access && start == START_JUMP_TARGET && !guesses &&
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
