#include "hwtrace/pt/pt_blocks.h"

#include "base/intern.h"

enum { LONGEST_BLOCK = 128 }; /* in instructions */

/* libipt decodes instructions only while it follows a trace. So each of these has a trace that
 * starts at address 0 (PSB, MODE.Exec, FUP, PSBEND), and is shown the wanted code there. */
static const char starts[][32] = {
    [ISA_X86_64] = PSB_PACKET "\x99\x01\x3d\0\0\x02\x23",
    [ISA_X86_32] = PSB_PACKET "\x99\x02\x3d\0\0\x02\x23",
};
enum { ISA_COUNT = G_N_ELEMENTS(starts) };

struct BlockCache {
    const Libipt *libipt;
    struct pt_insn_decoder *decoders[ISA_COUNT];
    InternTable *blocks[ISA_COUNT]; /* BasicBlock *, by the place of its code in memory */
    Bytes code;
    Arena arena;
};

static int read_code(u8 *buffer, size_t size, G_GNUC_UNUSED const struct pt_asid *space,
                     u64 address, void *context)
{
    const Bytes code = ((const BlockCache *)context)->code;
    if (address >= code.size)
        return -pte_nomap;
    size = MIN(size, code.size - address);
    memcpy(buffer, code.data + address, size);
    return (int)size;
}

BlockCache *block_cache_new(const Libipt *libipt)
{
    BlockCache *cache = g_new0(BlockCache, 1);
    cache->libipt = libipt;
    for (size_t isa = 0; isa < ISA_COUNT; isa++) {
        u8 *start = (u8 *)starts[isa];
        cache->decoders[isa] = libipt->pt_insn_alloc_decoder(&(struct pt_config){
            .size = sizeof(struct pt_config), .begin = start, .end = start + sizeof starts[isa]});
        libipt->pt_image_set_callback(libipt->pt_insn_get_image(cache->decoders[isa]), read_code,
                                      cache);
        cache->blocks[isa] = intern_table_new(sizeof(BasicBlock *));
    }
    return cache;
}

void block_cache_free(BlockCache *cache)
{
    for (size_t isa = 0; isa < ISA_COUNT; isa++) {
        cache->libipt->pt_insn_free_decoder(cache->decoders[isa]);
        intern_table_free(cache->blocks[isa]);
    }
    arena_clear(&cache->arena);
    g_free(cache);
}

/* The instruction from its opcode on. */
static Bytes without_prefixes(const struct pt_insn *instruction)
{
    const u8 *at = instruction->raw, *last = at + instruction->size - 1;
    while (at < last && ((*at && strchr("\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3", *at)) ||
                         (instruction->mode == ptem_64bit && *at >> 4 == 4)))
        at++;
    return bytes_of(at, (size_t)(last + 1 - at));
}

static u16 far_branch_flags(enum pt_insn_class class, Bytes bare)
{
    const u8 opcode = bare.data[0];
    /* syscall, sysret, sysenter and sysexit; and int, int3, into, int1 and iret. */
    const bool is_system = opcode == 0x0f && bare.size == 2;
    const bool is_interrupt = (opcode >= 0xcc && opcode <= 0xcf) || opcode == 0xf1;
    return (class == ptic_far_call     ? IP_CALL
            : class == ptic_far_return ? IP_RETURN
                                       : 0) |
           (is_system ? IP_SYSTEM : 0) | (is_interrupt ? IP_INTERRUPT : 0);
}

static void set_end(BasicBlock *block, const struct pt_insn *instruction)
{
    const Bytes bare = without_prefixes(instruction);
    const enum pt_insn_class class = instruction->iclass;
    const u8 opcode = bare.data[0];
    if (class == ptic_other || class == ptic_ptwrite) {
        if (bare.size == 3 && opcode == 0x0f && bare.data[1] == 0x22 &&
            (bare.data[2] >> 3 & 7) == 3)
            block->end = ENDS_IN_CR3_WRITE;
        return;
    }
    if (class == ptic_cond_jump || opcode == 0xe8 || opcode == 0xe9 || opcode == 0xeb) {
        const size_t skipped = opcode == 0x0f ? 2 : 1, size = bare.size - skipped;
        block->end = class == ptic_cond_jump ? ENDS_IN_CONDITIONAL : ENDS_IN_DIRECT_BRANCH;
        block->displacement = (i32)sign_extend(
            load_unsigned(bare.data + skipped, size, HOST_IS_BIG_ENDIAN), 8 * (unsigned)size);
    } else {
        block->end = class == ptic_return ? ENDS_IN_RETURN : ENDS_IN_INDIRECT;
    }
    block->flags = IP_BRANCH | (class == ptic_cond_jump ? IP_CONDITIONAL
                                : class == ptic_call    ? IP_CALL
                                : class == ptic_return  ? IP_RETURN
                                                        : far_branch_flags(class, bare));
}

static BasicBlock *decode_block(BlockCache *cache, Bytes code, InstructionSet isa)
{
    const Libipt *libipt = cache->libipt;
    struct pt_insn_decoder *decoder = cache->decoders[isa];
    cache->code = code;
    int status = libipt->pt_insn_sync_set(decoder, 0);
    for (struct pt_event event; status >= 0 && status & pts_event_pending;)
        status = libipt->pt_insn_event(decoder, &event, sizeof event);

    BasicBlock block = {.code = code.data};
    u8 sizes[LONGEST_BLOCK];
    while (status >= 0 && block.end == ENDS_WITHOUT_BRANCH && block.count < LONGEST_BLOCK) {
        /* A branch comes with an error, as the trace does not say where it went. */
        struct pt_insn instruction = {0};
        status = libipt->pt_insn_next(decoder, &instruction, sizeof instruction);
        if (!instruction.iclass || !instruction.size)
            break;
        block.size += block.last_size = sizes[block.count++] = instruction.size;
        set_end(&block, &instruction);
    }
    if (!block.count)
        return NULL;
    BasicBlock *kept = arena_alloc(&cache->arena, sizeof block + block.count);
    *kept = block;
    memcpy(kept->sizes, sizes, block.count);
    return kept;
}

BasicBlock *block_cache_find(BlockCache *cache, Bytes code, InstructionSet isa)
{
    const u64 key = (uintptr_t)code.data;
    BasicBlock **known = intern(cache->blocks[isa], &key, sizeof key);
    return *known ?: (*known = decode_block(cache, code, isa));
}
