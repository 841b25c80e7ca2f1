#include "symbols/instructions/bit_fields.h"
#include "symbols/instructions/operation.h"

enum { SP = 31, LONGEST_SHIFT = 30 };

/* For an operand in which register 31 is zero. */
static u8 or_zero(u32 word, unsigned low)
{
    return field(word, low, 5) == SP ? NO_REGISTER : (u8)field(word, low, 5);
}

static u8 or_sp(u32 word, unsigned low)
{
    return (u8)field(word, low, 5);
}

static u64 bit_of(u8 number)
{
    return number == NO_REGISTER ? 0 : BIT(number);
}

/* A load or store of one register, or of a pair. */
typedef struct {
    bool loads, is_general, is_pair;
    u32 size;     /* of each register's part */
    u32 indexing; /* 1: the base is changed afterwards; 3: beforehand */
    Sum address;
} Transfer;

static void add_transfer(MachineOperation *operation, u32 word, Transfer transfer)
{
    static const char *const mnemonics[2][2] = {{"str", "ldr"}, {"stp", "ldp"}};
    const Sum moved = transfer.address;
    if (transfer.indexing == 1)
        transfer.address.constant = 0;
    operation->mnemonic = mnemonics[transfer.is_pair][transfer.loads];
    operation->memory = (MemoryOperand){.kind = MEMORY_DATA,
                                        .writes = !transfer.loads,
                                        .is_wide = transfer.is_pair || transfer.size > sizeof(u64),
                                        .size = (u16)transfer.size,
                                        .address = transfer.address};
    operation->memory.size <<= transfer.is_pair;
    for (unsigned i = 0; transfer.is_general && i <= transfer.is_pair; i++) {
        if (transfer.size == sizeof(u64))
            operation_add(operation, transfer.loads ? STEP_LOAD : STEP_STORE, or_zero(word, 10 * i),
                          sum_of(NO_REGISTER, i * sizeof(u64)));
        else if (transfer.loads)
            operation->written |= bit_of(or_zero(word, 10 * i));
    }
    if (transfer.indexing & 1)
        operation_add(operation, STEP_SET, moved.base, moved);
}

static Transfer pair_transfer(u32 word)
{
    const bool is_general = !field(word, 26, 1);
    const i32 size = 4 << (word >> 30 >> is_general);
    return (Transfer){.loads = field(word, 22, 1),
                      .is_general = is_general,
                      .is_pair = true,
                      .size = (u32)size,
                      .indexing = field(word, 23, 2),
                      .address =
                          sum_of(or_sp(word, 5), (u64)((i64)signed_field(word, 15, 7) * size))};
}

static void add_single_transfer(MachineOperation *operation, u32 word)
{
    const bool is_general = !field(word, 26, 1);
    const u32 size = !is_general && field(word, 23, 1) ? 16 : 1U << (word >> 30);
    Transfer transfer = {.loads = field(word, 22, is_general ? 2 : 1),
                         .is_general = is_general,
                         .size = size,
                         .address = sum_of(or_sp(word, 5), (u64)field(word, 10, 12) * size)};
    if (is_general && size == sizeof(u64) && field(word, 23, 1)) /* prfm */
        return;
    if (matches(word, 0x01200000, 0)) {
        transfer.indexing = field(word, 10, 2);
        transfer.address.constant = (u64)signed_field(word, 12, 9);
    } else if (!field(word, 24, 1)) {
        transfer.address =
            sum_scaled(or_sp(word, 5), or_zero(word, 16), field(word, 12, 1) ? (i32)size : 1);
    }
    add_transfer(operation, word, transfer);
}

/* Exclusive, ordered and atomic accesses have only a base, and may write several registers. */
static void add_atomic(MachineOperation *operation, u32 word, bool is_exclusive_group)
{
    const bool is_plain = is_exclusive_group && !field(word, 21, 1);
    add_transfer(operation, word,
                 (Transfer){.loads = is_exclusive_group ? field(word, 22, 1) : true,
                            .is_general = is_plain || !is_exclusive_group,
                            .size = 1U << (word >> 30),
                            .address = sum_of(or_sp(word, 5), 0)});
    operation->mnemonic = "atomic";
    operation->memory.writes |= !is_plain;
    if (is_exclusive_group)
        operation->written |= bit_of(or_zero(word, 16));
    if (is_exclusive_group && !is_plain && !field(word, 23, 1))
        operation->written |= bit_of(or_zero(word, 0)) | bit_of(or_zero(word, 10));
}

/* ld1 to ld4 and their stores. How far they move their base is not worked out. */
static void add_vector_transfer(MachineOperation *operation, u32 word)
{
    add_transfer(
        operation, word,
        (Transfer){.loads = field(word, 22, 1), .size = 16, .address = sum_of(or_sp(word, 5), 0)});
    operation->written |= field(word, 23, 1) ? BIT(or_sp(word, 5)) : 0;
}

static void add_memory_access(MachineOperation *operation, u32 word)
{
    if (matches(word, 0x3a000000, 0x28000000)) {
        add_transfer(operation, word, pair_transfer(word));
    } else if (matches(word, 0x3f000000, 0x08000000) || matches(word, 0x3f200c00, 0x38200000)) {
        add_atomic(operation, word, !field(word, 29, 1));
    } else if (matches(word, 0x3a000000, 0x38000000) && !matches(word, 0x01200400, 0x00200400)) {
        add_single_transfer(operation, word);
    } else if (matches(word, 0xbe000000, 0x0c000000)) {
        add_vector_transfer(operation, word);
    } else {
        operation->mnemonic = "other";
        operation->memory = (MemoryOperand){.kind = MEMORY_COMPUTED, .size = 1};
        operation->written = bit_of(or_zero(word, 0));
    }
}

/* ubfm and sbfm, as lsl, ubfiz, sbfiz and sxtw. */
static bool add_left_shift(MachineOperation *operation, u32 word)
{
    const u32 bits = word >> 31 ? 64 : 32, rotation = field(word, 16, 6), top = field(word, 10, 6);
    const u32 distance = (bits - rotation) % bits;
    if ((rotation ? top >= rotation : top != 31) || distance > LONGEST_SHIFT)
        return false;
    operation_add(operation, STEP_SET_WORD, or_zero(word, 0),
                  sum_scaled(NO_REGISTER, or_zero(word, 5), 1 << distance));
    return true;
}

static bool add_immediate_step(MachineOperation *operation, u32 word, OperationStepKind set)
{
    const bool sets_flags = field(word, 29, 1);
    if (matches(word, 0x1f000000, 0x10000000)) { /* adr, adrp */
        const u64 distance = (u64)signed_field(word, 5, 19) << 2 | field(word, 29, 2);
        operation_add(operation, STEP_SET, or_zero(word, 0),
                      sum_at(word >> 31 ? (operation->address & -BIT(12)) + (distance << 12)
                                        : operation->address + distance));
    } else if (matches(word, 0x1f800000, 0x11000000)) { /* add, sub */
        const u64 amount = (u64)field(word, 10, 12) << 12 * field(word, 22, 1);
        operation_add(operation, set, sets_flags ? or_zero(word, 0) : or_sp(word, 0),
                      sum_of(or_sp(word, 5), field(word, 30, 1) ? -amount : amount));
    } else if (matches(word, 0x3f800000, 0x12800000)) { /* movn, movz */
        const u64 value = (u64)field(word, 5, 16) << 16 * field(word, 21, 2);
        operation_add(operation, set, or_zero(word, 0),
                      sum_of(NO_REGISTER, field(word, 30, 1) ? value : ~value));
    } else {
        return matches(word, 0x3f800000, 0x13000000) && add_left_shift(operation, word);
    }
    return true;
}

static bool add_register_step(MachineOperation *operation, u32 word, OperationStepKind set)
{
    const i32 sign = field(word, 30, 1) ? -1 : 1;
    const u8 result = or_zero(word, 0), left = or_zero(word, 5), right = or_zero(word, 16);
    if (matches(word, 0x1fe00000, 0x0b000000) && field(word, 10, 6) <= LONGEST_SHIFT) {
        operation_add(operation, set, result, /* add, sub */
                      sum_scaled(left, right, sign * (1 << field(word, 10, 6))));
    } else if (matches(word, 0x1fe00000, 0x0b200000)) { /* the same, with an extension */
        operation_add(operation, set, field(word, 29, 1) ? result : or_sp(word, 0),
                      sum_scaled(or_sp(word, 5), right, sign * (1 << field(word, 10, 3))));
    } else if (matches(word, 0x7fe0ffe0, 0x2a0003e0)) { /* mov */
        operation_add(operation, set, result, sum_of(right, 0));
    } else if (matches(word, 0xffe00c00, 0x9a800000)) { /* csel */
        operation_add(operation, STEP_CHOOSE, result, sum_scaled(left, right, 1));
    } else if (matches(word, 0x7f400000, 0x1b000000)) { /* madd, msub, and their long forms */
        operation_add(operation, STEP_MULTIPLY, SCRATCH_REGISTER, sum_scaled(left, right, 1));
        operation_add(operation, set, result,
                      sum_scaled(or_zero(word, 10), SCRATCH_REGISTER, field(word, 15, 1) ? -1 : 1));
    } else {
        return matches(word, 0x1fe00000, 0x1a400000); /* ccmp writes no register */
    }
    return true;
}

/* mrs; conversions and moves from floating point; smov and umov; SVE's counts. */
static bool moves_to_general_register(u32 word)
{
    const u32 opcode = field(word, 16, 3);
    return matches(word, 0xfff00000, 0xd5300000) ||
           (matches(word, 0x7f20fc00, 0x1e200000) && opcode != 2 && opcode != 3 && opcode != 7) ||
           matches(word, 0x7f3e0000, 0x1e180000) || matches(word, 0xbfe0ec00, 0x0e002c00) ||
           matches(word, 0xff20e000, 0x0420e000);
}

bool operation_decode_arm64(MachineOperation *operation, Bytes code)
{
    const Effect effect = effect_of_arm64(code);
    if (!effect.size)
        return false;
    const u32 word = load_u32(code.data, HOST_IS_BIG_ENDIAN);
    const OperationStepKind set = word >> 31 ? STEP_SET : STEP_SET_WORD;
    operation->size = effect.size;
    operation->control = (u8)effect.control;
    operation->target = effect.target ? operation->address + (u64)effect.target : 0;
    operation->callee = effect.target ? NO_REGISTER : or_zero(word, 5);
    operation->is_padding = word == 0xd503201f;
    if (matches(word, 0x0a000000, 0x08000000))
        add_memory_access(operation, word);
    else if (matches(word, 0x9e000000, 0x84000000)) /* SVE's loads and stores */
        operation->memory = (MemoryOperand){.kind = MEMORY_COMPUTED, .size = 1};
    else if (moves_to_general_register(word))
        operation->written = bit_of(or_zero(word, 0));
    else if (!add_immediate_step(operation, word, set) && !add_register_step(operation, word, set))
        operation->written = effect.written;
    operation->mnemonic = operation->mnemonic ?: "other";
    return true;
}
