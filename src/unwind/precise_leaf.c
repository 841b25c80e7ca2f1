#include "unwind/precise_leaf.h"

/* No interrupt is so late that more calls than this are made in between. */
enum { MOST_CALLS_IN_SKID = 3 };

/* Where a binary has neither names nor bounds, nothing tells its functions apart. */
static bool is_in_same_function(const Catalog *catalog, Frame own, Frame other)
{
    if (own.binary != other.binary)
        return false;
    const Binary *binary = catalog_binary(catalog, own.binary);
    const Location *a = binary_locate(binary, own.offset);
    const Location *b = binary_locate(binary, frame_code_offset(other));
    if (location_function(a) || location_function(b))
        return location_function(a) == location_function(b);
    return a->unnamed_start == b->unnamed_start;
}

typedef enum { RELATION_NONE = 1, RELATION_SAME_FUNCTION, RELATION_CALLER } Relation;

static Relation relation_to(StackReader *reader, Frame own, Frame other)
{
    const Frame key[] = {own, other};
    u32 *known = rule_cache_memo(reader->rules, key, sizeof key);
    if (G_LIKELY(*known))
        return *known;
    const Arch *arch = reader->arch[0];
    return *known = is_in_same_function(reader->catalog, own, other) ? RELATION_SAME_FUNCTION
                    : arch && call_precedes(rule_cache_call_check(reader->rules), arch, other, own)
                        ? RELATION_CALLER
                        : RELATION_NONE;
}

/* Puts `count` frames, for the caller to fill in, in the place of the first `dropped`. */
static void replace_innermost(Stack *stack, u32 dropped, u32 count)
{
    const u32 kept = MIN(stack->depth - dropped, stack->limit - count);
    memmove(stack->frames + count, stack->frames + dropped, kept * sizeof *stack->frames);
    if (stack->addresses)
        memmove(stack->addresses + count, stack->addresses + dropped, kept * sizeof(u64));
    stack->depth = count + kept;
}

static void set_frame(Stack *stack, u32 index, Frame frame, u64 address)
{
    stack->frames[index] = frame;
    if (stack->addresses)
        stack->addresses[index] = address;
}

void precise_leaf_place(StackReader *reader, Frame own, u64 address, Stack *stack)
{
    if (memcmp(stack->frames, &own, sizeof own) == 0)
        return;
    /* The interrupt may have come only once the thread was in the kernel. */
    u32 first = 0;
    while (first < stack->depth && stack->frames[first].cpu_mode != own.cpu_mode &&
           own.cpu_mode == PERF_RECORD_MISC_USER)
        first++;
    const u32 end = MIN(stack->depth, first + MOST_CALLS_IN_SKID);
    for (Relation wanted = RELATION_SAME_FUNCTION; wanted <= RELATION_CALLER; wanted++) {
        for (u32 i = first; i < end; i++) {
            if (relation_to(reader, own, stack->frames[i]) == wanted) {
                replace_innermost(stack, i + (wanted == RELATION_SAME_FUNCTION), 1);
                set_frame(stack, 0, own, address);
                return;
            }
        }
    }
    /* The interrupted function may be its caller, or only have run next. */
    const bool has_rival = first < end && stack->frames[first].cpu_mode == own.cpu_mode;
    const bool has_gap = first + has_rival < stack->depth && stack->limit > 1;
    replace_innermost(stack, first + has_rival, 1 + has_gap);
    set_frame(stack, 0, own, address);
    if (has_gap)
        set_frame(stack, 1, frame_of_gap(own.cpu_mode), 0);
}
