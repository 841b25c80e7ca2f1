#include "kernel/concession.h"

#include "kernel/syscall.h"

#include <errno.h>

static bool is_too_new(Attr attr)
{
    attr.type = PERF_TYPE_SOFTWARE;
    return event_probe(attr) == EINVAL;
}

/* Counts of lost samples came with Linux 6.0, and build ids in mmap records with 5.12. */
static bool drop_what_is_too_new(Attr *attr)
{
    const Attr before = *attr;
    if (is_too_new((Attr){.read_format = PERF_FORMAT_LOST}))
        attr->read_format &= ~(u64)PERF_FORMAT_LOST;
    if (is_too_new((Attr){.flags = ATTR_BUILD_ID}))
        attr->flags &= ~ATTR_BUILD_ID;
    return attr->read_format != before.read_format || attr->flags != before.flags;
}

static bool concede_to_denial(EventSpec *spec)
{
    Attr *attr = &spec->event.attr;
    /* A tracepoint is in the kernel, so would count nothing. */
    if (!spec->names_levels && !(attr->flags & ATTR_EXCLUDE_LEVELS) && !spec->tracepoint) {
        attr->flags |= ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV;
        spec->was_denied_kernel = true;
        event_spec_mark(spec, "u");
        return true;
    }
    if (!(attr->sample_type & PERF_SAMPLE_CALLCHAIN) || attr->flags & ATTR_EXCLUDE_CALLCHAIN_KERNEL)
        return false;
    attr->flags |= ATTR_EXCLUDE_CALLCHAIN_KERNEL;
    return true;
}

static bool concede_to_lack(EventSpec *spec, EventSpec *leader, Teller *warn)
{
    Attr *attr = &spec->event.attr;
    if (drop_what_is_too_new(attr))
        return true;
    if (attr->flags & ATTR_INHERIT && attr->sample_type & PERF_SAMPLE_READ &&
        is_too_new(
            (Attr){.flags = ATTR_INHERIT, .sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID})) {
        warn("warning: new threads and children are not followed, as :S can do that only from "
             "Linux 6.12");
        leader->sampling.inherit = CHOICE_NO;
        return true;
    }
    if (spec->wants_most_precision && attr_precision(attr)) {
        attr->flags -= BIT(ATTR_PRECISE_SHIFT);
        return true;
    }
    /* AMD's precise sampling, for one, cannot tell guests from the host. */
    if (spec->names_guests || !(attr->flags & ATTR_EXCLUDE_GUEST))
        return false;
    attr->flags &= ~ATTR_EXCLUDE_GUEST;
    return true;
}

bool concede(EventSpec *spec, EventSpec *leader, int *cause, Teller *warn)
{
    if (is_denial(*cause))
        return concede_to_denial(spec);
    if ((*cause == EINVAL || *cause == EOPNOTSUPP) && concede_to_lack(spec, leader, warn))
        return true;
    /* A PMU outside the cores cannot leave the kernel out, so the denial was the real obstacle. */
    if (*cause == EINVAL && spec->was_denied_kernel && spec->pmu && !spec->pmu->is_core) {
        spec->event.attr.flags &= ~ATTR_EXCLUDE_LEVELS;
        *cause = EACCES;
    }
    return false;
}

bool means_absence(const EventSpec *spec, int cause)
{
    return spec->event.attr.type != PERF_TYPE_BREAKPOINT &&
           (cause == ENOENT || cause == EOPNOTSUPP || cause == ENODEV || cause == ENXIO ||
            cause == EINVAL);
}
