#include "symbols/elf/plt_stubs.h"

#include "symbols/instructions/bit_fields.h"

/* Reads the next instruction, but only if it has these bits. */
static bool take(Cursor *in, u32 mask, u32 bits, u32 *word)
{
    if (cursor_left(in) < sizeof(u32) || !matches(load_u32(in->at, in->swap), mask, bits))
        return false;
    *word = cursor_u32(in);
    return true;
}

static bool skip(Cursor *in, u32 instruction)
{
    return take(in, G_MAXUINT32, instruction, &instruction);
}

static PltStub stub_up_to(const Cursor *in, Bytes code, u64 slot)
{
    return (PltStub){.size = code.size - cursor_left(in), .slot = slot};
}

/* [bti c;] adrp x16, page; ldr x17, [x16, offset]; [add;] [autia1716;] br x17.
 * mold's .plt.got has no add. */
static PltStub read_arm64(const ElfFile *file G_GNUC_UNUSED, Bytes code, u64 address)
{
    Cursor in = cursor_over(code, HOST_IS_BIG_ENDIAN);
    u32 page, load, add;
    address += skip(&in, 0xd503245f) ? sizeof(u32) : 0;
    if (!take(&in, 0x9f00001f, 0x90000010, &page) || !take(&in, 0xffc003ff, 0xf9400211, &load))
        return (PltStub){0};
    take(&in, 0xffc003ff, 0x91000210, &add);
    skip(&in, 0xd503219f);
    const u64 pages = sign_extend(field(page, 5, 19) << 2 | field(page, 29, 2), 21);
    const u64 slot = ((address >> 12) + pages) << 12 | (u64)field(load, 10, 12) * 8;
    return skip(&in, 0xd61f0220) ? stub_up_to(&in, code, slot) : (PltStub){0};
}

/* [bx pc, in Thumb;] add ip, pc, #N; add ip, ip, #N ...; ldr pc, [ip, #N]! */
static PltStub read_arm(const ElfFile *file G_GNUC_UNUSED, Bytes code, u64 address)
{
    Cursor in = cursor_over(code, HOST_IS_BIG_ENDIAN);
    u32 word, slot = (u32)address + 8;
    slot += take(&in, 0xffff, 0x4778, &word) ? 4 : 0;
    if (!take(&in, 0xfffff000, 0xe28fc000, &word))
        return (PltStub){0};
    do {
        const u32 byte = field(word, 0, 8), rotation = 2 * field(word, 8, 4);
        slot += byte >> rotation | byte << (32 - rotation) % 32;
    } while (take(&in, 0xfffff000, 0xe28cc000, &word));
    return take(&in, 0xfffff000, 0xe5bcf000, &word)
               ? stub_up_to(&in, code, slot + field(word, 0, 12))
               : (PltStub){0};
}

/* auipc t3, page; ld t3, offset(t3); jalr t1, t3; nop */
static PltStub read_riscv(const ElfFile *file G_GNUC_UNUSED, Bytes code, u64 address)
{
    Cursor in = cursor_over(code, HOST_IS_BIG_ENDIAN);
    u32 page, load;
    if (!take(&in, 0xfff, 0xe17, &page) || !take(&in, 0xfffff, 0xe3e03, &load) ||
        !skip(&in, 0x000e0367))
        return (PltStub){0};
    skip(&in, 0x13);
    return stub_up_to(&in, code,
                      address + sign_extend(page & ~0xfffU, 32) + sign_extend(load >> 20, 12));
}

/* larl %r1, slot; lg %r1, 0(%r1); br %r1; and then what calls the dynamic linker */
static PltStub read_s390(const ElfFile *file G_GNUC_UNUSED, Bytes code, u64 address)
{
    enum { SIZE = 32 };
    Cursor in = cursor_over(bytes_slice(code, 0, SIZE), !HOST_IS_BIG_ENDIAN);
    const bool takes_address = cursor_u16(&in) == 0xc010;
    const u64 slot = address + 2 * sign_extend(cursor_u32(&in), 32);
    return takes_address && cursor_u64(&in) == 0xe3101000000407f1
               ? (PltStub){.size = SIZE, .slot = slot}
               : (PltStub){0};
}

/* [std r2,24(r1);] [addis r12,r2,N;] ld r12,N(r12 or r2); mtctr r12; bctr. r2 is the TOC pointer.
 * On Power10, the load may be "pld r12,slot@pcrel". */
static PltStub read_powerpc(const ElfFile *file, Bytes code, u64 address)
{
    enum { TOC_IN_GOT = 0x8000 };
    Cursor in = cursor_over(code, file->swap);
    u32 high = 0, low;
    skip(&in, 0xf8410018);
    const u64 at_load = address + code.size - cursor_left(&in);
    const bool is_relative = take(&in, 0xfffc0000, 0x04100000, &high);
    const u32 load = is_relative                                ? 0xe5800000
                     : take(&in, 0xffff0000, 0x3d820000, &high) ? 0xe98c0000
                                                                : 0xe9820000;
    if (!take(&in, 0xffff0000, load, &low) || !skip(&in, 0x7d8903a6) || !skip(&in, 0x4e800420))
        return (PltStub){0};
    if (is_relative)
        return stub_up_to(&in, code, at_load + sign_extend((u64)high << 16 | (u16)low, 34));
    const ElfSection *table = elf_file_section(file, ".got");
    return stub_up_to(&in, code,
                      (table ? table->header.sh_addr : 0) + TOC_IN_GOT +
                          (sign_extend(high, 16) << 16) + sign_extend(low, 16));
}

PltStubReader *plt_stub_reader(unsigned machine)
{
    switch (machine) {
    case EM_AARCH64:
        return read_arm64;
    case EM_ARM:
        return read_arm;
    case EM_PPC64:
        return read_powerpc;
    case EM_RISCV:
        return read_riscv;
    case EM_S390:
        return read_s390;
    default:
        return NULL;
    }
}
