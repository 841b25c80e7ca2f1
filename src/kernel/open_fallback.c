#include "kernel/open_fallback.h"

#include <errno.h>

static bool is_too_new(Attr attr)
{
    attr.type = PERF_TYPE_SOFTWARE;
    return event_probe(attr) == EINVAL;
}

/* Counts of lost samples came with Linux 6.0, build ids in mmap records with 5.12, the index of
 * the LBRs with 5.7, and ksymbol records with 5.1. */
static bool drop_what_is_too_new(Attr *attr)
{
    const Attr before = *attr;
    if (is_too_new((Attr){.read_format = PERF_FORMAT_LOST}))
        attr->read_format &= ~(u64)PERF_FORMAT_LOST;
    if (is_too_new((Attr){.flags = ATTR_BUILD_ID}))
        attr->flags &= ~ATTR_BUILD_ID;
    if (is_too_new((Attr){.sample_type = PERF_SAMPLE_BRANCH_STACK,
                          .branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY |
                                                PERF_SAMPLE_BRANCH_HW_INDEX}))
        attr->branch_sample_type &= ~(u64)PERF_SAMPLE_BRANCH_HW_INDEX;
    if (is_too_new((Attr){.flags = ATTR_KSYMBOL}))
        attr->flags &= ~ATTR_KSYMBOL;
    return attr->read_format != before.read_format || attr->flags != before.flags ||
           attr->branch_sample_type != before.branch_sample_type;
}

/* Without it, the kernel walks the user's stack at once, and finds the same frames. */
static bool drop_deferral(Attr *attr, MessageFunction *warn)
{
    const u64 both = ATTR_DEFER_CALLCHAIN | ATTR_DEFER_OUTPUT;
    if (!(attr->flags & both) || !is_too_new((Attr){.flags = both}))
        return false;
    if (attr->flags & ATTR_DEFER_OUTPUT)
        warn("note: stacks are taken with each sample, as deferring them needs Linux 6.19");
    attr->flags &= ~both;
    return true;
}

/* Tracepoints and sampled scheduler events count nothing in user code. */
static bool is_only_in_kernel(const EventSpec *spec)
{
    return spec->tracepoint || (spec->event.attr.period && attr_is_of_scheduler(&spec->event.attr));
}

static bool exclude_kernel(EventSpec *spec)
{
    Attr *attr = &spec->event.attr;
    if (!spec->names_levels && !(attr->flags & ATTR_EXCLUDE_LEVELS) && !is_only_in_kernel(spec)) {
        attr->flags |= ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV;
        spec->was_denied_kernel = true;
        event_spec_append_modifiers(spec, "u");
        return true;
    }
    /* KSYMBOL records reveal kernel addresses, so they need the same permission. */
    if (attr->flags & ATTR_KSYMBOL) {
        attr->flags &= ~ATTR_KSYMBOL;
        return true;
    }
    if (!(attr->sample_type & PERF_SAMPLE_CALLCHAIN) || attr->flags & ATTR_EXCLUDE_CALLCHAIN_KERNEL)
        return false;
    attr->flags |= ATTR_EXCLUDE_CALLCHAIN_KERNEL;
    return true;
}

static bool drop_inheritance(const Attr *attr, EventSpec *leader, MessageFunction *warn)
{
    const Attr both = {.flags = ATTR_INHERIT, .sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID};
    if (!(attr->flags & ATTR_INHERIT) || !(attr->sample_type & PERF_SAMPLE_READ) ||
        !is_too_new(both))
        return false;
    warn("warning: new threads and children are not followed, as :S can do that only from Linux "
         "6.12");
    leader->sampling.inherit = CHOICE_NO;
    return true;
}

/* Some PMUs, such as AMD's for precise sampling, cannot tell guests from the host. */
static bool include_guests(EventSpec *spec)
{
    if (spec->names_guests || !(spec->event.attr.flags & ATTR_EXCLUDE_GUEST))
        return false;
    spec->event.attr.flags &= ~ATTR_EXCLUDE_GUEST;
    return true;
}

/* Each lower level of precision is first tried with exclude_guest again. */
static bool lower_precision(EventSpec *spec)
{
    Attr *attr = &spec->event.attr;
    if (!spec->wants_most_precision || !attr_precision(attr))
        return false;
    attr->flags -= BIT(ATTR_PRECISE_SHIFT);
    attr->flags |= !spec->names_guests && event_spec_is_in_core(spec) ? ATTR_EXCLUDE_GUEST : 0;
    return true;
}

/* Before Linux 6.6, Arm's drivers refuse a generic event whose config names its PMU. An event that
 * is bound to one CPU does not need to name it. */
static bool drop_extended_type(Attr *attr)
{
    if (!attr_is_generic(attr) || attr->config <= PERF_HW_EVENT_MASK)
        return false;
    attr->config &= PERF_HW_EVENT_MASK;
    return true;
}

bool open_fallback_apply(EventSpec *spec, EventSpec *leader, EventSite site, int *cause,
                         MessageFunction *warn)
{
    Attr *attr = &spec->event.attr;
    if (is_denial(*cause))
        return exclude_kernel(spec);
    const bool is_invalid = *cause == EINVAL || *cause == EOPNOTSUPP;
    if (is_invalid && (drop_what_is_too_new(attr) || drop_deferral(attr, warn) ||
                       drop_inheritance(attr, leader, warn) || include_guests(spec)))
        return true;
    /* AMD's driver returns ENOENT for an event that it cannot sample precisely. */
    if ((is_invalid || *cause == ENOENT) && lower_precision(spec))
        return true;
    if (*cause == ENOENT && site.cpu >= 0 && drop_extended_type(attr))
        return true;
    /* A PMU outside the cores cannot exclude the kernel, so the earlier denial is the real
     * cause. */
    if (*cause == EINVAL && spec->was_denied_kernel && event_spec_is_outside_cores(spec)) {
        attr->flags &= ~ATTR_EXCLUDE_LEVELS;
        *cause = EACCES;
    }
    return false;
}
