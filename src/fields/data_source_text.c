#include "fields/data_source_text.h"

#include "base/text.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Writes the names of the bits that are set; "N/A" if there are none. */
static void write_bits(u64 bits, const char *const *names, const char *between, GString *out)
{
    const size_t start = out->len;
    for (unsigned bit = 0; names[bit]; bit++)
        if (bits & BIT(bit))
            g_string_append_printf(out, "%s%s", out->len > start ? between : "", names[bit]);
    text_add(out, out->len > start ? "" : "N/A");
}

/* Levels and TLBs start with the same three bits: not available, hit and miss. */
static const char *hit_or_miss(u64 bits)
{
    return bits & PERF_MEM_LVL_HIT ? " hit" : bits & PERF_MEM_LVL_MISS ? " miss" : "";
}

void source_write_operation(u64 source, GString *out)
{
    write_bits(source >> 1, NAMES("LOAD", "STORE", "PFETCH", "EXEC"), "+", out);
}

void source_write_level(u64 source, GString *out)
{
    static const char *const numbered[16] = {
        [1] = "L1",          "L2",      "L3",       "L4",   "L2 MHB",
        "Memory-side Cache", "L0",      "Uncached", "CXL",  "I/O",
        "Any cache",         "LFB/MAB", "RAM",      "PMEM",
    };
    static const char *const distances[8] = {
        [1] = "core, same node ", "node, same socket ", "socket, same board ", "board "};
    const u64 level = source >> PERF_MEM_LVL_SHIFT;
    const char *name = numbered[source >> PERF_MEM_LVLNUM_SHIFT & 0xf];
    const char *distance = distances[source >> HOPS_SHIFT & 7];
    if (name)
        g_string_append_printf(out, "%s%s%s", source & BIT(PERF_MEM_REMOTE_SHIFT) ? "Remote " : "",
                               distance ?: "", name);
    else
        write_bits(level >> 3,
                   NAMES("L1", "LFB/MAB", "L2", "L3", "Local RAM", "Remote RAM (1 hop)",
                         "Remote RAM (2 hops)", "Remote Cache (1 hop)", "Remote Cache (2 hops)",
                         "I/O", "Uncached"),
                   " or ", out);
    text_add(out, hit_or_miss(level));
}

void source_write_snoop(u64 source, GString *out)
{
    const u64 bits =
        (source >> (PERF_MEM_SNOOP_SHIFT + 1) & 0xf) | (source >> PERF_MEM_SNOOPX_SHIFT & 3) << 4;
    write_bits(bits, NAMES("None", "Hit", "Miss", "HitM", "Fwd", "Peer"), " or ", out);
}

void source_write_tlb(u64 source, GString *out)
{
    const u64 tlb = source >> PERF_MEM_TLB_SHIFT;
    write_bits(tlb >> 3, NAMES("L1", "L2", "Walker", "Fault"), " or ", out);
    text_add(out, hit_or_miss(tlb));
}

void source_write_lock(u64 source, GString *out)
{
    text_add(out, source & SOURCE_BITS(LOCK, NA) ? "N/A" : source & SOURCE_LOCKS ? "Yes" : "No");
}

void source_write_block(u64 source, GString *out)
{
    write_bits(source >> (PERF_MEM_BLK_SHIFT + 1), NAMES("Data", "Addr"), " ", out);
}

/* Older kernels give the level only as bits, from PERF_MEM_LVL_L1 up. */
static unsigned level_number(u64 source)
{
    static const u8 by_bit[] = {1, 12, 2, 3, 13, 13, 13, 11, 11, 10, 8};
    const unsigned number = source >> PERF_MEM_LVLNUM_SHIFT & 0xf;
    const u64 level = source >> PERF_MEM_LVL_SHIFT, bits = level >> 3 & (BIT(sizeof by_bit) - 1);
    if (level & PERF_MEM_LVL_MISS && !(level & PERF_MEM_LVL_HIT))
        return 0;
    return (number && number != PERF_MEM_LVLNUM_NA) || !bits ? number
                                                             : by_bit[__builtin_ctzll(bits)];
}

void source_write_cache(u64 source, GString *out)
{
    static const char *const caches[16] = {[1] = "L1", "L2", "L3", "L4", "L2-buf", [12] = "L1-buf"};
    text_add(out, caches[level_number(source)] ?: "Other");
}

void source_write_memory(u64 source, GString *out)
{
    static const char *const kinds[16] = {[6] = "MSC", [8] = "Uncached", "CXL",
                                          "IO",        [13] = "RAM",     "PMEM"};
    text_add(out, kinds[level_number(source)] ?: "Other");
}

void source_write_data_tlb(u64 source, GString *out)
{
    const u64 tlb = source >> PERF_MEM_TLB_SHIFT,
              levels = tlb & (PERF_MEM_TLB_L1 | PERF_MEM_TLB_L2);
    if (tlb & PERF_MEM_TLB_HIT)
        text_add(out, levels == PERF_MEM_TLB_L1   ? "L1-Hit"
                      : levels == PERF_MEM_TLB_L2 ? "L2-Hit"
                                                  : "L?-Hit");
    else
        text_add(out, tlb & PERF_MEM_TLB_MISS ? "Miss" : "Other");
}

void page_size_text_write(u64 size, GString *out)
{
    const char *unit = "BKMGT";
    for (; size >= 1024 && unit[1]; unit++)
        size /= 1024;
    if (size)
        g_string_append_printf(out, "%" PRIu64 "%c", size, *unit);
    else
        text_add(out, "N/A");
}
