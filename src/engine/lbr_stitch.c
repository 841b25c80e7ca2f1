/*
 * The LBRs are a ring of registers, and a sample says which one held its newest call. A call at a
 * given depth always lands in the same register. So if a sample's oldest call is also in the
 * previous sample, in the same register, then the calls that it had beneath it then are probably
 * still open.
 */
#include "engine/lbr_stitch.h"

#include "base/error.h"
#include "process/stack.h"

typedef struct {
    u64 from, to;
} OpenCall;

/* A thread's last stack. */
typedef struct {
    GArray *calls; /* innermost first, with those that were stitched on */
    u32 own_count; /* how many were in the sample */
    u64 top;       /* the register of the first */
} LastStack;

struct LbrStitcher {
    u32 depth; /* the number of registers */
    GHashTable *by_thread;
};

static u32 read_depth(Cursor *capabilities)
{
    u32 depth = 0;
    for (u32 count = cursor_u32(capabilities); count && cursor_left(capabilities); count--) {
        const char *name = feature_string(capabilities), *value = feature_string(capabilities);
        if (str_equal(name, "branches"))
            depth = (u32)g_ascii_strtoull(value, NULL, 10);
    }
    return depth;
}

/* 0 if it is unknown, or if the kinds of core differ. */
static u32 lbr_depth(const Header *header)
{
    Cursor own = header_feature(header, FEATURE_CPU_PMU_CAPS),
           others = header_feature(header, FEATURE_PMU_CAPS);
    u32 depth = read_depth(&own);
    for (u32 count = cursor_u32(&others); count && cursor_left(&others); count--) {
        const u32 other = read_depth(&others);
        feature_string(&others); /* the PMU's name */
        if (other && depth && other != depth)
            return 0;
        depth = other ?: depth;
    }
    return depth;
}

static bool can_be_stitched(const Attr *attr)
{
    return attr_has_branch_calls(attr) && attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX;
}

bool lbr_stitch_check(const Header *header, GError **error)
{
    FOR_EACH_POINTER(Event, event, header->events)
        if (can_be_stitched(&event->attr))
            return lbr_depth(header) ||
                   fail(error, ERROR_UNSUPPORTED,
                        "--stitch-lbr: the recording does not say how many LBRs its processor has");
    return fail(error, ERROR_UNSUPPORTED,
                "--stitch-lbr needs LBR call stacks with their hardware index (record with "
                "--call-graph lbr, under Linux 5.7 or later)");
}

static void last_stack_free(void *data)
{
    LastStack *stack = data;
    g_array_unref(stack->calls);
    g_free(stack);
}

LbrStitcher *lbr_stitcher_new(const Header *header)
{
    LbrStitcher *stitcher = g_new(LbrStitcher, 1);
    *stitcher =
        (LbrStitcher){.depth = lbr_depth(header),
                      .by_thread = g_hash_table_new_full(NULL, NULL, NULL, last_stack_free)};
    return stitcher;
}

void lbr_stitcher_free(LbrStitcher *stitcher)
{
    g_hash_table_unref(stitcher->by_thread);
    g_free(stitcher);
}

/* Adds the calls that the previous stack had beneath this one's oldest. */
static void stitch(LastStack *stack, const LastStack *previous, u32 depth)
{
    const u64 oldest_register = (stack->top + depth - (stack->own_count - 1)) % depth;
    const u64 same = (previous->top + depth - oldest_register) % depth;
    const OpenCall *calls = (const OpenCall *)previous->calls->data,
                   oldest = g_array_index(stack->calls, OpenCall, stack->own_count - 1);
    if (same < previous->own_count && calls[same].from == oldest.from &&
        calls[same].to == oldest.to)
        g_array_append_vals(stack->calls, calls + same + 1,
                            MIN(previous->calls->len - (guint)same - 1, STACK_CAPACITY));
}

GBytes *lbr_stitcher_follow(LbrStitcher *stitcher, const Attr *attr, const Sample *sample)
{
    const u32 count = sample_branch_count(sample);
    if (!can_be_stitched(attr))
        return NULL;
    /* The index is -1 where the processor does not tell it. */
    const u64 top = sample_branch_index(sample);
    if (!count || count > stitcher->depth || top >= stitcher->depth) {
        lbr_stitcher_forget(stitcher, sample->tid);
        return NULL;
    }
    LastStack *stack = g_new(LastStack, 1);
    *stack = (LastStack){.calls = ARRAY_OF(OpenCall), .own_count = count, .top = top};
    for (u32 i = 0; i < count; i++) {
        const Branch branch = sample_branch(sample, i);
        ARRAY_ADD(OpenCall, stack->calls, .from = branch.from, .to = branch.to);
    }
    const LastStack *previous =
        g_hash_table_lookup(stitcher->by_thread, GINT_TO_POINTER(sample->tid));
    if (previous)
        stitch(stack, previous, stitcher->depth);
    g_hash_table_insert(stitcher->by_thread, GINT_TO_POINTER(sample->tid), stack);

    const guint older = stack->calls->len - count;
    u64 *addresses = g_new(u64, older);
    for (guint i = 0; i < older; i++)
        addresses[i] = g_array_index(stack->calls, OpenCall, count + i).from;
    return older ? g_bytes_new_take(addresses, older * sizeof(u64)) : NULL;
}

void lbr_stitcher_forget(LbrStitcher *stitcher, i32 tid)
{
    g_hash_table_remove(stitcher->by_thread, GINT_TO_POINTER(tid));
}
