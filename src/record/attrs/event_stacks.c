#include "record/attrs/event_stacks.h"

enum {
    SMALL_RING = 8 << 20,
    COPY_IN_SMALL_RING = 8 << 10,
    LARGEST_LIVE_COPY = 32 << 10,
    RING_FILLS_PER_SECOND = 16,
};

/*
 * The kernel reserves room for a whole stack copy, however little of it is used. So size the copy
 * by how fast the ring buffer may fill: hits can come at any rate, and a flight recorder's samples
 * stay in the ring buffer.
 */
static u64 live_copy_size(const EventSpec *spec, const SamplingOptions *options)
{
    const Attr *attr = &spec->event.attr;
    const bool is_unbounded =
        (attr_takes_every_hit(attr) && !spec->wait) || attr->flags & ATTR_WRITE_BACKWARD;
    if (is_unbounded && options->likely_ring_size < SMALL_RING)
        return MIN(COPY_IN_SMALL_RING, options->likely_ring_size / 4);
    const u64 rate = is_unbounded              ? UINT64_MAX
                     : attr->flags & ATTR_FREQ ? attr->period
                     : attr_is_clock(attr)     ? NS_PER_SECOND / attr->period
                                               : DEFAULT_FREQUENCY;
    const u64 affordable = options->likely_ring_size * RING_FILLS_PER_SECOND / MAX(rate, 1);
    return MIN(CLAMP(affordable & -4096, LEAST_LIVE_COPY, LARGEST_LIVE_COPY),
               options->likely_ring_size / 4);
}

bool event_stacks_configure(EventSpec *spec, const SamplingOptions *options, GError **error)
{
    Attr *attr = &spec->event.attr;
    const SamplingTerms *own = &spec->sampling;
    if (own->stack_data)
        return stack_data_apply(own->stack_data, attr, error);
    StackOptions stacks = options->stacks;
    if (own->call_graph && !stack_options_parse(&stacks, own->call_graph, error))
        return false;
    if (!own->call_graph && !stacks.method && own->max_stack)
        stacks.method = STACKS_FRAME_POINTER;
    stacks.copy_size = own->stack_size ?: stacks.copy_size;
    stacks.max_depth = own->max_stack ?: stacks.max_depth;
    stacks.defers &=
        options->may_defer && !options->only_kernel_stacks && !(attr->flags & ATTR_WRITE_BACKWARD);
    if (stacks.method)
        attr->flags |= (options->only_user_stacks ? ATTR_EXCLUDE_CALLCHAIN_KERNEL : 0) |
                       (options->only_kernel_stacks ? ATTR_EXCLUDE_CALLCHAIN_USER : 0);
    /* Without the user's part of the stack, there is nothing to copy. */
    if (stacks.method && options->only_kernel_stacks)
        stacks.method = STACKS_FRAME_POINTER;
    if (stacks.method == STACKS_ANY)
        stacks.method = host_arch(NULL) && !attr_is_dummy(attr) && !stacks.max_depth
                            ? STACKS_LIVE
                            : STACKS_FRAME_POINTER;
    if (stacks.method == STACKS_LIVE && !stacks.copy_size)
        stacks.copy_size = live_copy_size(spec, options);
    return stack_options_apply(&stacks, attr, error);
}
