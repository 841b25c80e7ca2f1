#include "unwind/rule_cache.h"

#include "base/intern.h"
#include "binary/jit.h"

/* Few functions are shorter than the first, or longer than the second. */
enum { SHORTEST_FUNCTION = 8, LONGEST_FUNCTION = 64 << 10 };

typedef struct {
    bool is_opened;
    CfiReader *reader;
} ReaderSlot;

struct RuleCache {
    const Catalog *catalog;
    InternTable *steps;   /* by Frame */
    InternTable *readers; /* by binary */
    Arena rows;
};

RuleCache *rule_cache_new(const Catalog *catalog)
{
    RuleCache *cache = g_new(RuleCache, 1);
    *cache = (RuleCache){.catalog = catalog,
                         .steps = intern_table_new(sizeof(Step)),
                         .readers = intern_table_new(sizeof(ReaderSlot))};
    return cache;
}

void rule_cache_free(RuleCache *cache)
{
    FOR_EACH_POINTER(ReaderSlot, slot, intern_values(cache->readers))
        g_clear_pointer(&slot->reader, cfi_reader_free);
    intern_table_free(cache->readers);
    intern_table_free(cache->steps);
    arena_clear(&cache->rows);
    g_free(cache);
}

static CfiReader *reader_for(RuleCache *cache, const Arch *arch, const Binary *binary)
{
    const u32 key[] = {binary->index, arch->machine};
    ReaderSlot *slot = intern(cache->readers, key, sizeof key);
    if (!slot->is_opened)
        *slot = (ReaderSlot){true, cfi_reader_new(binary, arch->machine)};
    return slot->reader;
}

static bool is_sigreturn(const CfiReader *reader, const Arch *arch, u64 offset)
{
    Bytes code = cfi_reader_code(reader, offset, arch->sigreturn_code.size);
    return code.size && bytes_equal(code, arch->sigreturn_code);
}

static size_t pattern_size(const CodePattern *pattern)
{
    return pattern->before.size + 1 + pattern->after.size;
}

static bool pattern_matches(const CodePattern *pattern, Bytes code)
{
    return pattern->before.size &&
           bytes_equal(bytes_slice(code, 0, pattern->before.size), pattern->before) &&
           bytes_equal(bytes_slice(code, pattern->before.size + 1, pattern->after.size),
                       pattern->after);
}

/* Code without rules may show by its very next instructions where it returns to. */
static Step step_without_rules(const Arch *arch, Bytes code)
{
    const CodePattern *epilogue = &arch->drop_and_return;
    if (pattern_matches(epilogue, code) && code.data[epilogue->before.size] <= G_MAXINT8)
        return (Step){STEP_FROM_STUB, code.data[epilogue->before.size]};
    return (Step){.kind = STEP_BY_FRAME_POINTER};
}

/* Whether a frame pointer is set up anywhere earlier in this stretch of code without rules. If not,
 * the register is some caller's, and following it would skip all the calls between. */
static bool follows_fp_setup(CfiReader *reader, const Arch *arch, u64 offset)
{
    for (u64 back = 1; back <= MIN(offset, LONGEST_FUNCTION); back++) {
        for (const Bytes *setup = arch->fp_setups; setup < arch->fp_setups + arch->fp_setup_count;
             setup++)
            if (setup->size <= back &&
                bytes_equal(cfi_reader_code(reader, offset - back, setup->size), *setup))
                return !cfi_reader_has_row(reader, offset - back);
        if (back % SHORTEST_FUNCTION == 0 && cfi_reader_has_row(reader, offset - back))
            return false;
    }
    return false;
}

static Step work_out(RuleCache *cache, const Arch *arch, Frame frame)
{
    const Binary *binary = catalog_binary(cache->catalog, frame.binary);
    const size_t epilogue_size = pattern_size(&arch->drop_and_return);
    if (binary_is_jit(binary)) {
        g_autoptr(GBytes) code = arch->drop_and_return.before.size
                                     ? jit_code_at(binary, frame.offset, epilogue_size)
                                     : NULL;
        return step_without_rules(arch, bytes_view(code));
    }
    CfiReader *reader = reader_for(cache, arch, binary);
    if (!reader)
        return (Step){.kind = STEP_BLIND};
    if (is_sigreturn(reader, arch, frame.offset))
        return (Step){.kind = STEP_FROM_SIGNAL};
    u64 offset = frame_code_offset(frame);
    const CfiRow *row = cfi_reader_row(reader, offset, arch->register_count, &cache->rows);
    if (row)
        return (Step){STEP_BY_ROW, .row = row};
    /* The dynamic linker's _start has no rule to say that it is outermost. */
    if (cfi_reader_is_at_entry(reader, offset))
        return (Step){.kind = STEP_NONE};
    /* lld and mold write no rules for their stubs. */
    if (frame.kind == FRAME_EXACT && cfi_reader_is_in_stub(reader, offset))
        return (Step){.kind = STEP_FROM_STUB};
    const CodePattern *clone = &arch->return_from_clone;
    if (frame.kind == FRAME_EXACT &&
        pattern_matches(clone, cfi_reader_code(reader, frame.offset, pattern_size(clone))))
        return (Step){.kind = STEP_FROM_CLONE};
    const Step step =
        step_without_rules(arch, cfi_reader_code(reader, frame.offset, epilogue_size));
    return step.kind == STEP_BY_FRAME_POINTER && arch->fp_setups &&
                   !follows_fp_setup(reader, arch, frame.offset)
               ? (Step){.kind = STEP_UNKNOWN}
               : step;
}

const Step *rule_cache_step(RuleCache *cache, const Arch *arch, Frame frame)
{
    frame.cpu_mode =
        (u16)arch->machine; /* always user mode, so the field can keep machines apart */
    Step *step = intern(cache->steps, &frame, sizeof frame);
    if (G_UNLIKELY(!step->kind))
        *step = work_out(cache, arch, frame);
    return step;
}
