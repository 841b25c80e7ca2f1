#include "symbols/instructions/effect.h"

/* Registers are numbered by their encodings. */
enum { X86_SP = 4, X86_BP = 5, X86_NO_BASE = 16, X86_IP };

/* An opcode has its map in its high byte: 1 after 0x0f, 2 after 0x0f 0x38, and so on. */
enum { X86_MAP_0F = 0x100 };

typedef struct {
    u8 size; /* 0: the instruction is not known */
    u16 opcode;
    bool is_word_sized; /* its operands are as wide as an address */
    bool is_16_bit;
    u8 reg; /* ModRM's, or the one in the opcode */
    bool is_memory;
    u8 rm; /* a register, or the base of a plain base + displacement address */
    i32 displacement;
    i64 immediate;
    u16 written; /* a bit for each general register that it names as a result */
} X86Instruction;

/*
 * By opcode, 16 to a line. A form is:
 *   .  no ModRM byte           r  none, and it writes the register in its opcode
 *   m  a ModRM byte            e  one, and it writes the r/m operand
 *   g  one, and it writes reg  x  one, and it writes both
 *   !  invalid, or too rare to matter
 * A capital is for operands of one byte. An immediate is a byte (b), two (w), two or four (z), as
 * wide as the operands (v), or an address (o).
 */
// clang-format off
static const char forms[2][16][17] = {{
    "EeGg..!!EeGg..!!", "EeGg..!!EeGg..!!", "EeGg..!.EeGg..!.", "EeGg..!.mmmm..!.",
    "rrrrrrrrrrrrrrrr", "................", "!!!g!!!!.g.g....", "................",
    "EeEemmXxEeGgegme", ".rrrrrrr..!.....", "................", "RRRRRRRRrrrrrrrr",
    "Ee..!!Ee!.!!..!!", "EeEe!!!.mmmmmmmm", "..........!.....", "!!!!..Ee......Ee",
}, {
    "mmgg!..!..!.!m!!", "mmmmmmmmmmmmmmmm", "!!!!!!!!mmmmggmm", "......!.!!!!!!!!",
    "gggggggggggggggg", "gmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "mmmmmmm.mmmmmmem",
    "................", "EEEEEEEEEEEEEEEE", "!!.mee!!!!!eeemg", "Eegeggggg!eegggg",
    "Xxmmmgmerrrrrrrr", "mmmmmmmgmmmmmmmm", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmm!",
}};
static const char immediates[2][16][17] = {{
    "....bz......bz..", "....bz......bz..", "....bz......bz..", "....bz......bz..",
    "................", "................", "........zzbb....", "bbbbbbbbbbbbbbbb",
    "bzbb............", "................", "oooo....bz......", "bbbbbbbbvvvvvvvv",
    "bbw...bz.....b..", "................", "bbbbbbbbzz.b....", "......bz........",
}, {
    "................", "................", "................", "................",
    "................", "................", "................", "bbbb............",
    "zzzzzzzzzzzzzzzz", "................", "....b.......b...", "..........b.....",
    "..b.bbb.........", "................", "................", "................",
}};
// clang-format on

enum { LONGEST_INSTRUCTION = 15, REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };

typedef struct {
    Cursor in;
    bool is_64_bit;
    u8 rex;
    bool is_vector; /* VEX or EVEX */
    bool has_operand_size, has_address_size, has_segment, has_repeat;
} Decoder;

/* Returns the first byte after the prefixes. */
static u8 read_prefixes(Decoder *decoder)
{
    for (;;) {
        const u8 byte = cursor_u8(&decoder->in);
        const bool is_rex = decoder->is_64_bit && (byte & 0xf0) == 0x40;
        if (!is_rex && (!byte || !strchr("\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3", byte)))
            return byte;
        decoder->rex = is_rex ? byte : 0;
        decoder->has_segment |= byte == 0x64 || byte == 0x65;
        decoder->has_operand_size |= byte == 0x66;
        decoder->has_address_size |= byte == 0x67;
        decoder->has_repeat |= byte == 0xf3;
    }
}

static u16 read_vector_opcode(Decoder *decoder, u8 escape)
{
    const u8 first = cursor_u8(&decoder->in);
    const bool is_short = escape == 0xc5;
    const u8 with_prefix = is_short ? first : cursor_u8(&decoder->in);
    cursor_skip(&decoder->in, escape == 0x62);
    decoder->is_vector = true;
    decoder->has_repeat = (with_prefix & 3) == 2;
    decoder->rex =
        decoder->is_64_bit ? ~first >> 5 & (is_short ? REX_R : REX_R | REX_X | REX_B) : 0;
    return (u16)((is_short ? 1 : first & 7) << 8 | cursor_u8(&decoder->in));
}

static u16 read_opcode(Decoder *decoder)
{
    const u8 first = read_prefixes(decoder);
    if ((first == 0xc4 || first == 0xc5 || first == 0x62) && cursor_left(&decoder->in) &&
        (decoder->is_64_bit || *decoder->in.at >= 0xc0))
        return read_vector_opcode(decoder, first);
    if (first != 0x0f)
        return first;
    const u8 second = cursor_u8(&decoder->in);
    if (second != 0x38 && second != 0x3a)
        return X86_MAP_0F | second;
    return (second == 0x38 ? 0x200 : 0x300) | cursor_u8(&decoder->in);
}

static char form_of(const Decoder *decoder, u16 opcode)
{
    const u8 map = opcode >> 8, row = opcode >> 4 & 15;
    if (map > 1)
        return (char)(row == 15 ? 'g' : opcode >= 0x314 && opcode <= 0x317 ? 'e' : 'm');
    /* Mask registers' operations, and movq between vector registers. */
    if (map && ((decoder->is_vector && (row == 4 || row == 9)) ||
                (opcode == 0x17e && decoder->has_repeat)))
        return 'm';
    return forms[map][row][opcode & 15];
}

static i64 read_signed(Decoder *decoder, unsigned size)
{
    return size ? (i64)sign_extend(cursor_unsigned(&decoder->in, size), 8 * size) : 0;
}

static void read_modrm(Decoder *decoder, X86Instruction *instruction)
{
    const u8 modrm = cursor_u8(&decoder->in), mod = modrm >> 6;
    const bool has_sib = mod != 3 && (modrm & 7) == 4;
    const u8 sib = has_sib ? cursor_u8(&decoder->in) : 0, base = (has_sib ? sib : modrm) & 7;
    const bool lacks_base = !mod && base == X86_BP;
    const bool has_index = has_sib && ((sib >> 3 & 7) != X86_SP || decoder->rex & REX_X);
    instruction->reg = (modrm >> 3 & 7) | (decoder->rex & REX_R ? 8 : 0);
    instruction->rm = base | (decoder->rex & REX_B ? 8 : 0);
    instruction->is_memory = mod != 3;
    instruction->displacement = (i32)read_signed(decoder, mod == 1                 ? 1
                                                          : mod == 2 || lacks_base ? 4
                                                                                   : 0);
    if (lacks_base && !has_sib && decoder->is_64_bit)
        instruction->rm = X86_IP;
    else if (mod != 3 &&
             (lacks_base || has_index || decoder->has_segment || decoder->has_address_size))
        instruction->rm = X86_NO_BASE;
}

static unsigned immediate_size(const Decoder *decoder, const X86Instruction *instruction)
{
    const u16 opcode = instruction->opcode;
    const unsigned usual = instruction->is_16_bit ? 2 : 4;
    if (opcode >> 8 > 1)
        return opcode >> 8 == 3;
    if ((opcode | 1) == 0xf7 && (instruction->reg & 7) > 1) /* in this group, only test has one */
        return 0;
    switch (immediates[opcode >> 8][opcode >> 4 & 15][opcode & 15]) {
    case 'b':
        return 1;
    case 'w':
        return 2;
    case 'z':
        return usual;
    case 'v':
        return decoder->rex & REX_W ? 8 : usual;
    case 'o':
        return (decoder->is_64_bit ? 8U : 4U) >> decoder->has_address_size;
    default:
        return 0;
    }
}

/* In an opcode group, `reg` selects the operation, and some operations only read. */
static bool only_reads(const X86Instruction *instruction)
{
    const u8 operation = instruction->reg & 7;
    const u16 opcode = instruction->opcode;
    return ((opcode | 3) == 0x83 && operation == 7) ||
           ((opcode | 1) == 0xf7 && operation != 2 && operation != 3) ||
           (opcode == 0xff && operation > 1) || (opcode == 0x1ba && operation == 4);
}

static u16 registers_written(const Decoder *decoder, const X86Instruction *instruction, char form)
{
    /* Without REX, byte registers 4 to 7 are the high bytes of the first four registers. */
    const u8 mask = g_ascii_isupper(form) && !decoder->rex ? 3 : 15;
    form = g_ascii_tolower(form);
    u16 written = strchr("rgx", form) ? (u16)BIT(instruction->reg & mask) : 0;
    if (strchr("ex", form) && !instruction->is_memory && !only_reads(instruction))
        written |= (u16)BIT(instruction->rm & mask);
    return written;
}

/* Decodes enough of an instruction to know its length and the registers that it writes. */
static X86Instruction x86_decode(Bytes code, bool is_64_bit)
{
    code.size = MIN(code.size, LONGEST_INSTRUCTION);
    Decoder decoder = {.in = cursor_over(code, HOST_IS_BIG_ENDIAN), .is_64_bit = is_64_bit};
    X86Instruction instruction = {.opcode = read_opcode(&decoder)};
    const char form = form_of(&decoder, instruction.opcode);
    instruction.is_16_bit = decoder.has_operand_size && !(decoder.rex & REX_W);
    instruction.is_word_sized = is_64_bit ? decoder.rex & REX_W : !decoder.has_operand_size;
    instruction.reg = (instruction.opcode & 7) | (decoder.rex & REX_B ? 8 : 0);
    if (!strchr("!.rR", form))
        read_modrm(&decoder, &instruction);
    instruction.immediate = read_signed(&decoder, immediate_size(&decoder, &instruction));
    instruction.written = registers_written(&decoder, &instruction, form);

    const bool is_xop = instruction.opcode == 0x8f && instruction.reg & 7;
    const bool has_16_bit_address = !is_64_bit && decoder.has_address_size && instruction.is_memory;
    if (form != '!' && !is_xop && !has_16_bit_address && !decoder.in.overrun &&
        (!decoder.is_vector || instruction.opcode >= X86_MAP_0F))
        instruction.size = (u8)(code.size - cursor_left(&decoder.in));
    return instruction;
}

typedef struct {
    X86Instruction x86;
    i32 word;
    const u8 *numbers; /* DWARF's register numbers, by x86 encoding */
    Effect effect;
} EffectBuilder;

/* `operand` and `base` are x86 register encodings. */
static void add(EffectBuilder *builder, MoveKind kind, u8 operand, u8 base, i32 offset)
{
    effect_add(&builder->effect, kind,
               operand < X86_NO_BASE ? builder->numbers[operand] : NO_REGISTER,
               base < X86_NO_BASE ? builder->numbers[base] : NO_REGISTER, offset);
}

static void push(EffectBuilder *builder, u8 source)
{
    add(builder, MOVE_STORE, source, X86_SP, -builder->word);
    add(builder, MOVE_SUM, X86_SP, X86_SP, -builder->word);
}

static void pop(EffectBuilder *builder, u8 result)
{
    add(builder, MOVE_SUM, X86_SP, X86_SP, builder->word);
    add(builder, MOVE_LOAD, result, X86_SP, -builder->word);
}

/* This and add_word_move return false for an instruction of another kind. */

static bool add_stack_operation(EffectBuilder *builder)
{
    const X86Instruction *x86 = &builder->x86;
    const u8 operand = x86->is_memory ? X86_NO_BASE : x86->rm;
    if ((x86->opcode | 7) == 0x57) {
        push(builder, x86->reg);
    } else if ((x86->opcode | 7) == 0x5f) {
        pop(builder, x86->reg);
    } else if (x86->opcode == 0xff && (x86->reg & 7) == 6) {
        push(builder, operand);
    } else if (x86->opcode == 0x68 || x86->opcode == 0x6a || x86->opcode == 0x9c ||
               (x86->opcode == 0xe8 && !x86->immediate)) { /* that call only gets the pc */
        push(builder, X86_NO_BASE);
    } else if (x86->opcode == 0x8f || x86->opcode == 0x9d) {
        pop(builder, x86->opcode == 0x8f ? operand : X86_NO_BASE);
    } else if (x86->opcode == 0xc9) { /* leave */
        add(builder, MOVE_SUM, X86_SP, X86_BP, 0);
        pop(builder, X86_BP);
    } else {
        return false;
    }
    builder->effect.size = x86->is_16_bit ? 0 : x86->size;
    return true;
}

static bool add_word_move(EffectBuilder *builder)
{
    const X86Instruction *x86 = &builder->x86;
    const u8 operation = x86->reg & 7;
    const bool has_constant = (x86->opcode == 0x81 || x86->opcode == 0x83) && !x86->is_memory;
    if (x86->opcode == 0x89 && !x86->is_memory)
        add(builder, MOVE_SUM, x86->rm, x86->reg, 0);
    else if (x86->opcode == 0x89)
        add(builder, MOVE_STORE, x86->reg, x86->rm, x86->displacement);
    else if (x86->opcode == 0x8b || x86->opcode == 0x8d) /* mov, lea */
        add(builder, x86->opcode == 0x8b && x86->is_memory ? MOVE_LOAD : MOVE_SUM, x86->reg,
            x86->rm, x86->displacement);
    else if (has_constant && (operation == 0 || operation == 5)) /* add, sub */
        add(builder, MOVE_SUM, x86->rm, x86->rm,
            (i32)(operation ? -x86->immediate : x86->immediate));
    else
        return false;
    return true;
}

static void set_control(Effect *effect, const X86Instruction *x86)
{
    const u16 opcode = x86->opcode;
    if ((opcode | 15) == 0x7f || (opcode | 15) == 0x18f || (opcode | 3) == 0xe3)
        effect->control = CONTROL_BRANCH;
    else if (opcode == 0xe8 || opcode == 0xe9 || opcode == 0xeb)
        effect->control = opcode == 0xe8 ? CONTROL_CALL : CONTROL_JUMP;
    if (effect->control)
        effect->target = x86->size + x86->immediate;
    else if ((opcode | 1) == 0xc3)
        effect->control = CONTROL_RETURN;
    else if (opcode == 0xff && (x86->reg & 6) == 2)
        effect->control = CONTROL_CALL;
    else if (opcode == 0xff && (x86->reg & 6) == 4)
        effect->control = x86->rm == X86_IP ? CONTROL_STUB_JUMP : CONTROL_COMPUTED_JUMP;
    else if (opcode == 0xcc || opcode == 0xf4 || opcode == 0x10b) /* int3, hlt, ud2 */
        effect->control = CONTROL_TRAP;
}

Effect effect_of_x86(Bytes code, bool is_64_bit)
{
    static const u8 numbers_64[X86_NO_BASE] = {0, 2, 1,  3,  7,  6,  4,  5,
                                               8, 9, 10, 11, 12, 13, 14, 15};
    static const u8 numbers_32[X86_NO_BASE] = {0, 1, 2, 3, 4, 5, 6, 7};
    EffectBuilder builder = {.x86 = x86_decode(code, is_64_bit),
                             .word = is_64_bit ? 8 : 4,
                             .numbers = is_64_bit ? numbers_64 : numbers_32};
    builder.effect.size = builder.x86.size;
    if (!builder.x86.size || add_stack_operation(&builder) ||
        (builder.x86.is_word_sized && add_word_move(&builder)))
        return builder.effect;
    set_control(&builder.effect, &builder.x86);
    for (unsigned encoding = 0; encoding < X86_NO_BASE; encoding++)
        if (builder.x86.written & BIT(encoding))
            builder.effect.written |= BIT(builder.numbers[encoding]);
    return builder.effect;
}
