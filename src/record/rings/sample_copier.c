#include "record/rings/sample_copier.h"

#include "kernel/clock.h"
#include "perfdata/pack.h"
#include "perfdata/sample_edit.h"
#include "record/off_cpu/switch_records.h"
#include "record/record_queue.h"
#include "record/rings/rate_control.h"

enum { SHORTENED_COPY = 2048 };

typedef struct {
    const SampleCopier *copier;
    size_t most;
    u32 rate_divisor; /* at which the samples were taken */
} Trimming;

static void copy_trimmed(void *context, const Record *record, GByteArray *out)
{
    const Trimming *trimming = context;
    const SampleCopier *copier = trimming->copier;
    const Event *event =
        record->type == PERF_RECORD_SAMPLE ? header_event_of(copier->header, record) : NULL;
    Sample sample;
    u64 sp;
    if (!event || !attr_is_to_be_unwound(&event->attr) || !sample_decode(record, event, &sample)) {
        pack_bytes(out, record->bytes, record->size);
        return;
    }
    if (sample_register(&sample.user_registers, copier->arch->sampled_as[copier->arch->sp], &sp))
        sample.stack.size = MIN(sample.stack.size, stack_tops_room(copier->tops, sample.tid, sp));
    const guint start = out->len;
    sample_pack_trimmed(out, record, &sample, trimming->most);
    if (G_UNLIKELY(trimming->rate_divisor > 1))
        rate_correct_period(&event->attr, trimming->rate_divisor, out->data + start);
}

/* Switches may have been lost between the ring buffer's last record and now. Returns now. */
static u64 note_loss(const SampleCopier *copier, GByteArray *out, guint start)
{
    RecordTimes times = {0};
    record_times_add_all(&times, bytes_from(out, start), copier->header);
    const u64 now = clock_now(copier->switches->attr.clockid);
    switch_note_pack(out, NOTE_OF_PAUSE,
                     &(Sample){.time = times.latest, .period = time_between(times.latest, now)});
    return now;
}

void sample_copier_drain(const SampleCopier *copier, Ring *ring, Pressure pressure, GByteArray *out,
                         DrainTrouble *trouble)
{
    /* When the queue falls behind, stacks get shorter before samples are lost. */
    Trimming trimming = {.copier = copier,
                         .most = pressure.load < SHORTENING_LOAD ? SIZE_MAX : SHORTENED_COPY,
                         .rate_divisor = ring->rate_divisor};
    const guint start = out->len;
    trouble->was_half_full |= ring_is_half_full(ring);
    if (copier->arch && ring->kind == RING_SAMPLES) {
        /* Change the rate just before the drain, which then ends with the old rate's samples. */
        if (ring->rate_divisor != pressure.rate_divisor)
            rate_set(copier->counters, ring, pressure.rate_divisor);
        ring_drain_through(ring, copy_trimmed, &trimming, out);
    } else {
        ring_drain(ring, out);
    }
    if (copier->switches && ring->was_full)
        trouble->switches_lost_until = note_loss(copier, out, start);
    ring->was_full = false;
    if (copier->filter)
        sample_filter_apply(copier->filter, out, start);
}
