#include "symbols/instructions/bit_fields.h"
#include "symbols/instructions/effect.h"

/* Register 31 is the stack pointer as a base, and zero as most other operands. */
enum { SP = 31 };

static void add_branch(Effect *effect, u32 word)
{
    if (matches(word, 0x7c000000, 0x14000000)) { /* b, bl */
        effect->control = word >> 31 ? CONTROL_CALL : CONTROL_JUMP;
        effect->target = 4 * (i64)signed_field(word, 0, 26);
    } else if (matches(word, 0xff000000, 0x54000000) || matches(word, 0x7c000000, 0x34000000)) {
        effect->control = CONTROL_BRANCH; /* b.cond, cbz, tbz */
        effect->target =
            4 * (i64)signed_field(word, 5, matches(word, 0x7e000000, 0x36000000) ? 14 : 19);
    } else if (word == 0xd65f03c0 || matches(word, 0xfffffbff, 0xd65f0bff)) { /* ret, retaa */
        effect->control = CONTROL_RETURN;
    } else if (word == 0xd61f0220) { /* br x17 */
        effect->control = CONTROL_STUB_JUMP;
    } else if (matches(word, 0xfe000000, 0xd6000000)) {
        effect->control = field(word, 21, 3) == 1 ? CONTROL_CALL : CONTROL_COMPUTED_JUMP;
    } else if (matches(word, 0xff000003, 0xd4000000)) { /* brk, hlt */
        effect->control = CONTROL_TRAP;
    }
}

typedef struct {
    bool loads, is_general, is_whole; /* the last: it moves all 64 bits */
    u8 base;
    i32 offset;
    bool is_post_indexed;
} Transfer;

static void add_transfer(Effect *effect, const Transfer *transfer, u32 operand, i32 beyond)
{
    if (!transfer->is_general || (transfer->loads && operand == SP))
        return;
    if (transfer->is_whole)
        effect_add(effect, transfer->loads ? MOVE_LOAD : MOVE_STORE,
                   operand == SP ? NO_REGISTER : (u8)operand, transfer->base,
                   (transfer->is_post_indexed ? 0 : transfer->offset) + beyond);
    else if (transfer->loads)
        effect->written |= BIT(operand);
}

static void add_memory_access(Effect *effect, u32 word)
{
    const u32 size = word >> 30, first = field(word, 0, 5);
    Transfer transfer = {.is_general = !field(word, 26, 1), .base = (u8)field(word, 5, 5)};
    u32 indexing = 0;
    const bool is_pair = matches(word, 0x3a000000, 0x28000000);
    transfer.loads = field(word, 22, is_pair ? 1 : 2);
    if (is_pair) {
        indexing = field(word, 23, 2);
        transfer.is_whole = size == 2;
        transfer.offset = signed_field(word, 15, 7) * (4 << (size >> transfer.is_general));
    } else if (matches(word, 0x3b200000, 0x38000000)) {
        indexing = field(word, 10, 2);
        transfer.is_whole = size == 3 && !field(word, 23, 1);
        transfer.offset = signed_field(word, 12, 9);
    } else if (matches(word, 0xfb800000, 0xf9000000)) {
        transfer.is_whole = true;
        transfer.offset = 8 * (i32)field(word, 10, 12);
    }
    transfer.is_post_indexed = indexing == 1;
    add_transfer(effect, &transfer, first, 0);
    if (is_pair)
        add_transfer(effect, &transfer, field(word, 10, 5), 8);
    if (indexing & 1)
        effect_add(effect, MOVE_SUM, transfer.base, transfer.base, transfer.offset);
}

/* Additions and logical operations that set no flags, and SVE's addvl. */
static bool may_write_sp(u32 word)
{
    return matches(word, 0x3f000000, 0x11000000) || matches(word, 0x3fe00000, 0x0b200000) ||
           (matches(word, 0x1f800000, 0x12000000) && field(word, 29, 2) != 3) ||
           matches(word, 0xffa0f800, 0x04205000);
}

Effect effect_of_arm64(Bytes code)
{
    if (code.size < sizeof(u32))
        return (Effect){0};
    const u32 word = load_u32(code.data, HOST_IS_BIG_ENDIAN);
    const u8 result = (u8)field(word, 0, 5);
    Effect effect = {.size = sizeof word};
    if (word <= G_MAXUINT16) { /* udf */
        effect.control = CONTROL_TRAP;
    } else if (matches(word, 0x1c000000, 0x14000000)) {
        add_branch(&effect, word);
    } else if (matches(word, 0x0a000000, 0x08000000)) {
        add_memory_access(&effect, word);
    } else if (matches(word, 0xbf800000, 0x91000000)) { /* add or sub, of a constant */
        const i32 amount = (i32)field(word, 10, 12) << 12 * field(word, 22, 1);
        effect_add(&effect, MOVE_SUM, result, (u8)field(word, 5, 5),
                   field(word, 30, 1) ? -amount : amount);
    } else if (matches(word, 0xffe0ffe0, 0xaa0003e0) && result != SP && field(word, 16, 5) != SP) {
        effect_add(&effect, MOVE_SUM, result, (u8)field(word, 16, 5), 0); /* mov */
    } else if (may_write_sp(word) || (result != SP && (matches(word, 0x1c000000, 0x10000000) ||
                                                       matches(word, 0x0e000000, 0x0a000000)))) {
        effect.written = BIT(result);
    }
    return effect;
}
