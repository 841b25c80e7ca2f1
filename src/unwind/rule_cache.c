#include "unwind/rule_cache.h"

#include "base/os/memory.h"
#include "symbols/jit/jit.h"
#include "unwind/derived_rules.h"
#include "unwind/go/go_steps.h"

enum { FIRST_SLOTS = 1024 };

typedef struct {
    bool is_opened;
    CfiReader *reader;
} ReaderSlot;

RuleCache *rule_cache_new(const Catalog *catalog)
{
    RuleCache *cache = g_new(RuleCache, 1);
    *cache = (RuleCache){.catalog = catalog,
                         .slots = g_new0(StepSlot, FIRST_SLOTS),
                         .mask = FIRST_SLOTS - 1,
                         .steps = intern_table_new(0),
                         .readers = intern_table_new(sizeof(ReaderSlot)),
                         .check = call_check_new(catalog)};
    return cache;
}

void rule_cache_free(RuleCache *cache)
{
    FOR_EACH_POINTER(ReaderSlot, slot, intern_values(cache->readers))
        g_clear_pointer(&slot->reader, cfi_reader_free);
    intern_table_free(cache->readers);
    intern_table_free(cache->steps);
    g_free(cache->slots);
    call_check_free(cache->check);
    arena_clear(&cache->rows);
    g_free(cache);
}

static CfiReader *reader_for(RuleCache *cache, const Arch *arch, const Binary *binary)
{
    const u32 key[] = {binary->index, arch->machine};
    ReaderSlot *slot = intern(cache->readers, key, sizeof key);
    if (!slot->is_opened)
        *slot = (ReaderSlot){.is_opened = true, .reader = cfi_reader_new(binary, arch->machine)};
    return slot->reader;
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

/* JIT code is assumed to keep a frame pointer, unless its next instructions return. */
static Step step_in_jit_code(const Arch *arch, const Binary *binary, Frame frame)
{
    const CodePattern *epilogue = &arch->drop_and_return;
    g_autoptr(GBytes) bytes =
        epilogue->before.size ? jit_code_at(binary, frame.offset, pattern_size(epilogue)) : NULL;
    const Bytes code = bytes_view(bytes);
    if (pattern_matches(epilogue, code) && code.data[epilogue->before.size] <= G_MAXINT8)
        return (Step){.kind = STEP_FROM_STUB, .dropped = code.data[epilogue->before.size]};
    return (Step){.kind = STEP_BY_FRAME_POINTER};
}

static bool has_code_at(Bytes file, u64 offset, Bytes code)
{
    return code.size && bytes_equal(bytes_slice(file, offset, code.size), code);
}

/* Whether the frame is at the system call of the sigreturn trampoline, or inside that call. */
static bool is_inside_sigreturn(const Arch *arch, Bytes file, Frame frame)
{
    const Bytes code = arch->sigreturn_code;
    return frame.kind == FRAME_EXACT &&
           (has_code_at(file, frame.offset - code.size, code) ||
            has_code_at(file, frame.offset - code.size + arch->syscall_size, code));
}

static const CfiRule *saved_slot(const CfiRow *row, unsigned number)
{
    for (const CfiRule *rule = row->rules; rule < row->rules + row->rule_count; rule++)
        if (rule->target == number && rule->kind == CFI_AT_CFA)
            return rule;
    return NULL;
}

/* On arm64, CFI seldom bases the CFA on the frame pointer. A function that saves it beside the
 * return address has made a frame record. */
static Step step_by_row(const Arch *arch, const CfiRow *row)
{
    Step step = {.kind = STEP_BY_ROW, .row = row};
    const CfiRule *fp = saved_slot(row, arch->fp), *link = saved_slot(row, row->return_register);
    if (fp && link && link->offset == fp->offset + arch->word_size) {
        step.record_from_cfa = (i32)fp->offset;
        step.has_frame_record =
            !arch->call_pushes || (row->cfa.kind == CFI_REGISTER_PLUS &&
                                   row->cfa.base == arch->fp && row->cfa.offset == -fp->offset);
    }
    return step;
}

static Step step_without_rules(RuleCache *cache, const Arch *arch, CfiReader *reader, Bytes file,
                               Frame frame)
{
    const u64 offset = frame_code_offset(frame);
    /* The dynamic linker's _start has no rule to say that it is outermost. */
    if (cfi_reader_is_at_entry(reader, offset))
        return (Step){.kind = STEP_NONE};
    /* lld and mold write no CFI for their PLT stubs. */
    if (frame.kind == FRAME_EXACT && cfi_reader_is_in_stub(reader, offset))
        return (Step){.kind = STEP_FROM_STUB};
    if (is_inside_sigreturn(arch, file, frame))
        return (Step){.kind = STEP_FROM_SIGNAL};
    const CodePattern *clone = &arch->return_from_clone;
    if (frame.kind == FRAME_EXACT &&
        pattern_matches(clone, bytes_slice(file, frame.offset, pattern_size(clone))))
        return (Step){.kind = STEP_FROM_CLONE};

    const DerivedRules derived = derive_from_returns(arch, file, frame, &cache->rows);
    const CfiRow *row = derived.row
                            ?: derive_from_start(arch, file, frame,
                                                 cfi_reader_symbol(reader, offset), &cache->rows);
    Step step = row ? step_by_row(arch, row) : (Step){.kind = STEP_UNKNOWN};
    step.is_doubtful = row;
    step.never_returns = derived.never_returns;
    return step;
}

/* The function before glibc's __start_context may happen to end in a call, which does not count. */
static bool follows_call(const Arch *arch, Bytes file, u64 offset)
{
    const size_t endbr_size = 4;
    return call_before(file, arch->machine, offset).kind != CALL_NONE &&
           !has_code_at(file, offset, arch->context_start) &&
           !has_code_at(file, offset + endbr_size, arch->context_start);
}

static Step step_in_file(RuleCache *cache, const Arch *arch, const Binary *binary,
                         CfiReader *reader, Frame frame)
{
    const Bytes file = cfi_reader_image(reader);
    const u64 offset = frame_code_offset(frame);
    const bool is_suspect = frame.kind != FRAME_EXACT && !follows_call(arch, file, frame.offset);
    if (has_code_at(file, frame.offset, arch->sigreturn_code))
        return (Step){.kind = STEP_FROM_SIGNAL};

    const GoTable *go_table = cfi_reader_is_go(reader) ? binary_go_table(binary) : NULL;
    GoFunction go;
    if (go_table && go_table_function(go_table, offset, &go)) {
        if (is_inside_sigreturn(arch, file, frame))
            return (Step){.kind = STEP_FROM_SIGNAL};
        Step step = go_step(arch, file, go_table, &go, frame, &cache->rows);
        step.follows_no_call = step.is_no_caller = is_suspect && step.kind != STEP_NONE;
        return step;
    }

    /* Before version 15, clang's CFI for arm64 does not describe epilogues. */
    if (!arch->call_pushes && frame.kind == FRAME_EXACT &&
        arch_effect_at(arch, file, offset).control == CONTROL_RETURN)
        return (Step){.kind = STEP_FROM_STUB};

    const CfiRow *row = cfi_reader_row(reader, offset, arch->register_count);
    if (!is_suspect && !row)
        return step_without_rules(cache, arch, reader, file, frame);
    if (!is_suspect || (row && (row->is_signal_frame || row->is_outermost))) {
        Step step = step_by_row(arch, row);
        step.is_doubtful = !go_table && cfi_reader_is_go(reader);
        return step;
    }
    frame.kind = FRAME_EXACT;
    if (derive_from_returns(arch, file, frame, &cache->rows).never_returns)
        return (Step){.kind = STEP_FIBER_START};
    /* Some code pushes one of its labels and jumps. But a function's start is only a pointer. */
    Step step = row ? step_by_row(arch, row) : (Step){.kind = STEP_UNKNOWN};
    step.follows_no_call = true;
    step.is_no_caller = !row || binary_function_range(binary, frame.offset).start == frame.offset;
    return step;
}

static Step compute_step(RuleCache *cache, const Arch *arch, Frame frame)
{
    const Binary *binary = catalog_binary(cache->catalog, frame.binary);
    if (binary_is_jit(binary))
        return step_in_jit_code(arch, binary, frame);
    CfiReader *reader = reader_for(cache, arch, binary);
    return reader ? step_in_file(cache, arch, binary, reader, frame)
                  : (Step){.kind = STEP_WITHOUT_FILE};
}

static void grow(RuleCache *cache)
{
    g_autofree StepSlot *old = cache->slots;
    const size_t count = cache->mask + 1;
    cache->slots = memory_new_populated(2 * count, sizeof(StepSlot));
    cache->mask = 2 * count - 1;
    for (size_t i = 0; i < count; i++)
        if (old[i].step)
            *rule_cache_slot(cache, old[i].frame) = old[i];
}

const Step *rule_cache_add(RuleCache *cache, const Arch *arch, Frame frame)
{
    const Step step = compute_step(cache, arch, frame);
    const Bytes kept = intern_key(cache->steps, intern(cache->steps, &step, sizeof step));
    if (++cache->count > cache->mask / 2)
        grow(cache);
    *rule_cache_slot(cache, frame) = (StepSlot){.frame = frame, .step = (const Step *)kept.data};
    return (const Step *)kept.data;
}
