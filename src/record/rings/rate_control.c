#include "record/rings/rate_control.h"

#include "perfdata/sample_edit.h"

#include <sys/ioctl.h>

enum { MOST_HALVINGS = 6, LEAST_FREQUENCY = 10 };

/* The rate is halved at this load of the queue, and again at even steps up to SHORTENING_LOAD. */
#define LOWERING_LOAD 0.25
/* How long a halving gets to take effect, and how long it must be needless before it is undone. */
#define SETTLING_TIME (100 * NS_PER_MS)
#define RECOVERY_TIME NS_PER_SECOND

/* A period that the user chose stays as it is. */
static bool has_adjustable_rate(const Attr *attr)
{
    return attr->flags & ATTR_FREQ && attr_is_to_be_unwound(attr) &&
           !(attr->flags & ATTR_WRITE_BACKWARD);
}

RateControl rate_control_for(const Measurement *measurement, bool is_allowed)
{
    u64 slowest = 0;
    FOR_EACH(EventDescriptor, descriptor, measurement->counters.descriptors) {
        const Attr *attr = &descriptor->spec->event.attr;
        if (is_allowed && measurement->target.kind == TARGET_CPUS && has_adjustable_rate(attr))
            slowest = MIN(slowest ?: UINT64_MAX, attr->period);
    }
    RateControl control = {.divisor = 1, .most_divisor = BIT(MOST_HALVINGS)};
    while (control.most_divisor > 1 && slowest / control.most_divisor < LEAST_FREQUENCY)
        control.most_divisor /= 2;
    return control;
}

static u32 divisor_for_load(double load)
{
    if (load < LOWERING_LOAD)
        return 1;
    const double steps = (load - LOWERING_LOAD) / (SHORTENING_LOAD - LOWERING_LOAD) * MOST_HALVINGS;
    return 2U << (u32)MIN(steps, MOST_HALVINGS);
}

void rate_control_update(RateControl *control, double load, bool is_ring_behind, u64 now)
{
    const u32 before = control->divisor;
    u32 needed = divisor_for_load(load);
    /* The first time, the reader raises its priority instead. */
    if (is_ring_behind && control->was_ring_behind)
        needed = MAX(needed, now - control->changed_at < SETTLING_TIME ? before : 2 * before);
    control->was_ring_behind |= is_ring_behind;
    if (needed >= before || now - control->needed_at >= RECOVERY_TIME) {
        control->needed_at = now;
        control->divisor = CLAMP(needed, before / 2, control->most_divisor);
    }
    if (control->divisor != before)
        control->changed_at = now;
}

/* The kernel turns a clock's frequency into a period when the event is opened. */
static u64 clock_period(const Attr *attr, u32 divisor)
{
    return NS_PER_SECOND / attr->period * divisor;
}

void rate_set(const Counters *counters, Ring *ring, u32 divisor)
{
    FOR_EACH(EventDescriptor, descriptor, counters->descriptors) {
        const Attr *attr = &descriptor->spec->event.attr;
        if (descriptor->site.cpu != ring->site.cpu || !has_adjustable_rate(attr))
            continue;
        const u64 value =
            attr_is_clock(attr) ? clock_period(attr, divisor) : attr->period / divisor;
        /* This fails only for a frequency above the kernel's limit, which then applies. */
        ioctl(descriptor->fd, PERF_EVENT_IOC_PERIOD, &value);
    }
    ring->rate_divisor = divisor;
}

/* A clock's samples keep reporting the period that it was opened with. */
void rate_correct_period(const Attr *attr, u32 divisor, u8 *sample)
{
    if (attr_is_clock(attr) && has_adjustable_rate(attr))
        sample_set_period(sample, attr, clock_period(attr, divisor));
}
