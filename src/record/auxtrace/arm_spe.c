/* Arm's Statistical Profiling Extension. */
#include "perfdata/pack.h"
#include "perfdata/spe/packets.h"
#include "record/auxtrace/trace_kind.h"

enum { LONGEST_OPERATION = 2048 };

static void pack_info(const TraceSetup *setup, GByteArray *out)
{
    pack_u64(out, setup->spec->event.attr.type);
    pack_u64(out, setup->is_per_cpu);
}

static Bytes take_samples(Cursor *rest, size_t most, u64 *count)
{
    Cursor window = *rest;
    window = cursor_split(&window, MIN(cursor_left(rest), most));
    const bool is_last = window.end == rest->end;
    SpeOperation operation;
    for (SpeResult result; (is_last || cursor_left(&window) > LONGEST_OPERATION) &&
                           (result = spe_next(&window, &operation)) != SPE_ENDED;)
        *count += result == SPE_WHOLE;
    return cursor_bytes(rest, (u64)(window.at - rest->at));
}

const TraceKind arm_spe_trace = {
    .type = AUXTRACE_ARM_SPE,
    .usual_area_size = 16 << 20,
    .pack_info = pack_info,
    .take_samples = take_samples,
};
