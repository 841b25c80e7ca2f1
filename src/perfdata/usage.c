#include "perfdata/usage.h"

GBytes *usage_pack(u64 machine_memory_kib, const TargetUsage *usage)
{
    const u64 words[] = {machine_memory_kib, usage->peak_memory, usage->cpu_time,
                         usage->unrecorded_time};
    return g_bytes_new(words, sizeof words);
}

TargetUsage header_usage(const Header *header)
{
    Cursor words = header_feature(header, FEATURE_TOTAL_MEMORY);
    TargetUsage usage;
    cursor_skip(&words, sizeof(u64));
    usage.peak_memory = cursor_u64(&words);
    usage.cpu_time = cursor_u64(&words);
    usage.unrecorded_time = cursor_u64(&words);
    return words.overrun ? (TargetUsage){0} : usage;
}
