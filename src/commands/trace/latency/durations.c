#include "commands/trace/latency/durations.h"

static unsigned power_of(u64 ns)
{
    return 63 - (unsigned)__builtin_clzll(ns | 1);
}

static unsigned bucket_of(u64 ns)
{
    const unsigned shift = MAX(power_of(ns), DURATION_BITS) - DURATION_BITS;
    return (shift << DURATION_BITS) + (unsigned)(ns >> shift);
}

static u64 middle_of(const Durations *durations, unsigned bucket)
{
    const unsigned shift = MAX(bucket >> DURATION_BITS, 1) - 1;
    const u64 middle = ((u64)(bucket - (shift << DURATION_BITS)) << shift) + BIT(shift) / 2;
    return CLAMP(middle, durations->stats.least, durations->stats.most);
}

void durations_add(Durations *durations, u64 ns)
{
    stats_add(&durations->stats, ns);
    durations->counts[bucket_of(ns)]++;
}

u64 durations_percentile(const Durations *durations, unsigned percent)
{
    const u64 rank = (durations->stats.count * percent + 99) / 100;
    unsigned bucket = 0;
    for (u64 seen = durations->counts[0]; seen < rank;)
        seen += durations->counts[++bucket];
    return rank == durations->stats.count ? durations->stats.most : middle_of(durations, bucket);
}

u64 durations_tail_mean(const Durations *durations)
{
    const u64 wanted = (durations->stats.count + 99) / 100;
    u64 total = 0;
    for (u64 bucket = bucket_of(durations->stats.most), left = wanted; left; bucket--) {
        const u64 taken = MIN(left, durations->counts[bucket]);
        total += taken * middle_of(durations, (unsigned)bucket);
        left -= taken;
    }
    return wanted ? total / wanted : 0;
}

GArray *durations_histogram(const Durations *durations, unsigned most)
{
    const unsigned first = power_of(durations->stats.least), last = power_of(durations->stats.most),
                   step = (last - first) / most + 1;
    GArray *ranges = ARRAY_OF(DurationRange);
    for (unsigned power = first; durations->stats.count && power <= last; power += step) {
        DurationRange range = {.from = power ? BIT(power) : 0,
                               .below = power + step < 64 ? BIT(power + step) : UINT64_MAX};
        for (unsigned bucket = bucket_of(range.from); bucket <= bucket_of(range.below - 1);
             bucket++)
            range.count += durations->counts[bucket];
        g_array_append_val(ranges, range);
    }
    return ranges;
}
