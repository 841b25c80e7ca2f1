#include "unwind/rule_cache.h"

#include "base/os/memory.h"
#include "unwind/step_finder.h"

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
        *slot = (ReaderSlot){.is_opened = true, .reader = cfi_reader_new(binary, arch)};
    return slot->reader;
}

static Step compute_step(RuleCache *cache, const Arch *arch, Frame frame)
{
    const Binary *binary = catalog_binary(cache->catalog, frame.binary);
    if (binary_is_jit(binary))
        return step_in_jit_code(arch, binary, frame);
    CfiReader *reader = reader_for(cache, arch, binary);
    return reader ? step_in_file(arch, binary, reader, frame, &cache->rows)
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
