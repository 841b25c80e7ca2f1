#include "symbols/instructions/x86_encoding.h"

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
    const unsigned usual = instruction->is_of_16_bits ? 2 : 4;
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

X86Instruction x86_decode(Bytes code, bool is_64_bit)
{
    code.size = MIN(code.size, LONGEST_INSTRUCTION);
    Decoder decoder = {.in = cursor_over(code, HOST_IS_BIG_ENDIAN), .is_64_bit = is_64_bit};
    X86Instruction instruction = {.opcode = read_opcode(&decoder)};
    const char form = form_of(&decoder, instruction.opcode);
    instruction.is_of_16_bits = decoder.has_operand_size && !(decoder.rex & REX_W);
    instruction.is_of_words = is_64_bit ? decoder.rex & REX_W : !decoder.has_operand_size;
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
