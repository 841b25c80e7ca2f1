#include "symbols/instructions/address_derivation.h"

enum { LONGEST_LOOK_BACK = 16, DWARF_RDX = 1, DWARF_IP = FORMULA_REGISTERS - 1 };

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
    return has_changed ? give_up(derivation)
                       : step(derivation, (FormulaStep){.operation = FORMULA_SAMPLED,
                                                        .bits = 64,
                                                        .constant = (u64)number});
}

static u8 address_of(Derivation *derivation, int position, const DecodedInstruction *instruction,
                     const ZydisDecodedOperand *memory)
{
    const u8 bits = instruction->is.address_width;
    const bool is_relative = memory->mem.base == ZYDIS_REGISTER_RIP;
    const u64 past_sample = instruction->address + instruction->is.length - derivation->sampled_at;
    u8 sum = constant(derivation, (u64)memory->mem.disp.value + (is_relative ? past_sample : 0));
    if (memory->mem.base) {
        const u8 base = is_relative ? step(derivation, (FormulaStep){.operation = FORMULA_SAMPLED,
                                                                     .bits = 64,
                                                                     .constant = DWARF_IP})
                                    : register_value(derivation, position, memory->mem.base);
        sum =
            step(derivation,
                 (FormulaStep){.operation = FORMULA_ADD, .bits = bits, .left = sum, .right = base});
    }
    if (memory->mem.index) {
        const u8 index = register_value(derivation, position, memory->mem.index);
        const u8 scale = constant(derivation, memory->mem.scale);
        const u8 scaled =
            step(derivation,
                 (FormulaStep){
                     .operation = FORMULA_MULTIPLY, .bits = 64, .left = index, .right = scale});
        sum = step(
            derivation,
            (FormulaStep){.operation = FORMULA_ADD, .bits = bits, .left = sum, .right = scaled});
    }
    return sum;
}

static u8 operand_value(Derivation *derivation, int position, unsigned index)
{
    const DecodedInstruction *instruction = &derivation->ran[position];
    const ZydisDecodedOperand *operand = &instruction->operands[index];
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return constant(derivation, operand->imm.value.u);
    if (instruction->is.mnemonic == ZYDIS_MNEMONIC_LEA)
        return address_of(derivation, position, instruction, operand);
    if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
        return give_up(derivation);
    const u8 whole = register_value(derivation, position, operand->reg.value);
    return operand->size == 64 ? whole
                               : step(derivation, (FormulaStep){.operation = FORMULA_NARROW,
                                                                .bits = (u8)operand->size,
                                                                .left = whole});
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
        if (known[i].mnemonic == instruction->is.mnemonic)
            return known[i].operation;
    return FORMULA_CONSTANT;
}

/* The value that `ran[position]` left in a register. */
static u8 result_of(Derivation *derivation, int position, int number)
{
    const DecodedInstruction *instruction = &derivation->ran[position];
    const ZydisDecodedOperand *operands = instruction->operands;
    const FormulaOperation operation = operation_of(instruction);
    const unsigned visible = instruction->is.operand_count_visible;
    const u8 bits = (u8)operands->size;
    /* A result under 32 bits keeps part of the old value. Compilers divide by multiplying by
     * rax. */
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
    return step(derivation,
                (FormulaStep){.operation = operation, .bits = bits, .left = left, .right = right});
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

bool address_formula_derive(AddressFormula *formula, InstructionReader *reader,
                            const Binary *binary, const DecodedInstruction *instruction,
                            const ZydisDecodedOperand *memory, bool has_run)
{
    Derivation derivation = {.formula = formula,
                             .sampled_at =
                                 instruction->address + (has_run ? instruction->is.length : 0),
                             .ran = {*instruction},
                             .ran_count = has_run};
    formula->count = 0;
    if (has_run)
        look_back(&derivation, reader, binary);
    address_of(&derivation, has_run ? 0 : AS_SAMPLED, instruction, memory);
    return !derivation.has_failed;
}
