#include "symbols/elf/arm_exidx.h"

enum { SP = 13, LR, PC, REGISTERS };
enum { ENTRY_SIZE = 8, CANNOT_UNWIND = 1, FINISH = 0xb0 };
enum { MOST_OPCODES = 3 + 4 * G_MAXUINT8, LARGEST_FRAME = 1 << 30 };

typedef struct {
    u8 bytes[MOST_OPCODES];
    size_t count;
} Opcodes;

/* The opcodes undo the prologue, moving a "virtual stack pointer", which is `base` + `offset`. */
typedef struct {
    u8 base;
    i64 offset;
    u32 popped; /* a bit for each register */
    i64 slots[REGISTERS];
} VirtualStack;

/* A pointer is 31 bits, signed, from its own address. */
static u64 follow(u32 word, u64 address)
{
    return (u32)(address + sign_extend(word, 31));
}

static void add_opcodes(Opcodes *opcodes, u32 word, unsigned count)
{
    while (count--)
        opcodes->bytes[opcodes->count++] = (u8)(word >> 8 * count);
}

static bool read_opcodes(Cursor in, Opcodes *opcodes)
{
    enum { SHORT = 0x80, LONG_16, LONG_32 }; /* the ABI's own personality routines */
    u32 word = cursor_u32(&in), more = 0;
    const u32 model = word >> 24;
    if (model == LONG_16 || model == LONG_32) {
        more = word >> 16 & 0xff;
    } else if (model < SHORT) { /* a language's routine, whose data starts in much the same way */
        word = cursor_u32(&in);
        more = word >> 24;
    }
    add_opcodes(opcodes, word, model > SHORT ? 2 : 3);
    while (more--)
        add_opcodes(opcodes, cursor_u32(&in), 4);
    return model <= LONG_32 && !in.overrun;
}

static bool find_opcodes(const ElfFile *file, u64 address, Opcodes *opcodes)
{
    ElfSection *section = elf_file_section_of_type(file, SHT_ARM_EXIDX);
    const Bytes index = elf_section_read(file, section);
    size_t low = 0, high = index.size / ENTRY_SIZE;
    while (low < high) {
        const size_t middle = low + (high - low) / 2, at = middle * ENTRY_SIZE;
        if (follow(load_u32(index.data + at, file->swap), section->header.sh_addr + at) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low)
        return false;
    const size_t at = low * ENTRY_SIZE - sizeof(u32);
    const u32 word = load_u32(index.data + at, file->swap);
    const Bytes entry = word >> 31
                            ? bytes_slice(index, at, sizeof word)
                            : elf_file_bytes_at(file, follow(word, section->header.sh_addr + at));
    return word != CANNOT_UNWIND && read_opcodes(cursor_over(entry, file->swap), opcodes);
}

static bool pop(VirtualStack *stack, u32 registers)
{
    for (unsigned number = 0; number < REGISTERS; number++) {
        if (registers & BIT(number)) {
            stack->slots[number] = stack->offset;
            stack->offset += 4;
        }
    }
    stack->popped |= registers;
    return registers && !(registers & BIT(SP));
}

/* The bytes that an opcode pops into floating-point or WMMX registers; 0 if it is not such. */
static u32 other_registers_size(u8 opcode, Cursor *in)
{
    switch (opcode) {
    case 0xb3:
        return 8 * (cursor_u8(in) % 16 + 1U) + 4;
    case 0xb8 ... 0xbf:
        return 8 * (opcode % 8 + 1U) + 4;
    case 0xc6:
    case 0xc8 ... 0xc9:
        return 8 * (cursor_u8(in) % 16 + 1U);
    case 0xc7:
        return 4 * (u32)__builtin_popcount(cursor_u8(in));
    case 0xc0 ... 0xc5:
    case 0xd0 ... 0xd7:
        return 8 * (opcode % 8 + 1U);
    default:
        return 0;
    }
}

static bool execute(VirtualStack *stack, u8 opcode, Cursor *in)
{
    u64 size;
    switch (opcode) {
    case 0x00 ... 0x7f:
        stack->offset += (opcode & 0x40 ? -4 : 4) * (i64)(opcode % 64 + 1);
        return true;
    case 0x80 ... 0x8f:
        return pop(stack, (opcode % 16U << 8 | cursor_u8(in)) << 4);
    case 0x90 ... 0x9f:
        *stack = (VirtualStack){.base = opcode % 16, .popped = stack->popped};
        return !stack->popped && stack->base != SP && stack->base != PC;
    case 0xa0 ... 0xaf:
        return pop(stack, (u32)((BIT(5 + opcode % 8) - BIT(4)) | (opcode & 8 ? BIT(LR) : 0)));
    case 0xb1:
        size = cursor_u8(in);
        return size < BIT(4) && pop(stack, (u32)size);
    case 0xb2:
        size = cursor_leb128(in);
        stack->offset += 0x204 + 4 * (i64)(size % LARGEST_FRAME);
        return size < LARGEST_FRAME;
    default:
        size = other_registers_size(opcode, in);
        stack->offset += (i64)size;
        return size;
    }
}

bool arm_exidx_row(const ElfFile *file, u64 address, CfiRow *row, CfiRule *rules)
{
    Opcodes opcodes;
    opcodes.count = 0;
    if (!find_opcodes(file, address, &opcodes))
        return false;
    VirtualStack stack = {.base = SP};
    Cursor in = cursor_over(bytes_of(opcodes.bytes, opcodes.count), false);
    for (u8 opcode; cursor_left(&in) && (opcode = cursor_u8(&in)) != FINISH;)
        if (!execute(&stack, opcode, &in) || in.overrun)
            return false;
    *row = (CfiRow){.cfa = cfi_register_plus(0, stack.base, stack.offset),
                    .return_register = stack.popped & BIT(PC) ? PC : LR,
                    .only_restores = true};
    for (unsigned number = 0; number < REGISTERS; number++)
        if (stack.popped & BIT(number))
            rules[row->rule_count++] = cfi_at_cfa((u8)number, stack.slots[number] - stack.offset);
    return true;
}
