#include "record/attrs/counter_reload.h"

/* Its bits are the members of the group whose counters start again when an event overflows. */
#define RELOAD_TERM "acr_mask"

static const char *obstacle(const EventSpec *spec, const EventSpec *previous)
{
    const Attr *attr = &spec->event.attr;
    if (!previous)
        return "an event before it in its group, as in {instructions,cycles/ratio-to-prev=0.5/}";
    if (previous->pmu != spec->pmu)
        return "the event before it to be of the same PMU";
    if (!attr->period || attr->flags & ATTR_FREQ)
        return "a period (give -c, or the term period)";
    if (!spec->pmu || !pmu_has_format(spec->pmu, RELOAD_TERM))
        return "a processor with Auto Counter Reload";
    return NULL;
}

bool counter_reload_apply(const GPtrArray *specs, EventSpec *spec, GError **error)
{
    enum { LAST_POSITION = 63 };
    const double ratio = spec->sampling.ratio_to_previous;
    if (ratio <= 0)
        return true;
    const u32 position = spec->event.index - spec->event.leader;
    EventSpec *previous =
        position && position <= LAST_POSITION ? specs->pdata[spec->event.index - 1] : NULL;
    const char *lack = obstacle(spec, previous);
    if (lack)
        return fail(error, ERROR_INVALID, "%s: ratio-to-prev needs %s", spec->event.name, lack);
    Attr *own = &spec->event.attr, *sampled = &previous->event.attr;
    sampled->period = (u64)CLAMP((double)own->period / ratio, 1, (double)BIT(62));
    sampled->flags &= ~ATTR_FREQ;
    return pmu_encode(spec->pmu, RELOAD_TERM, BIT(position), sampled, error) &&
           pmu_encode(spec->pmu, RELOAD_TERM, BIT(position) | BIT(position - 1), own, error);
}
