/* Follows Intel PT's branches through the code. libipt's query decoder says how each one went.
 * Its decoders of instructions cannot follow mappings that change, and
 * are several times slower than walking cached blocks. */
#include "hwtrace/pt/pt_walk.h"

/* Code can run this many blocks and leave no trace only by looping for ever. */
enum { MOST_SILENT_BLOCKS = 4096 };

void pt_walk_lose(PtWalk *walk, TraceErrorCode code)
{
    /* A processor may write a target later than the bits that follow it. Then resuming at it was
     * wrong, and so is all since. */
    if (code == TRACE_ERROR_MISMATCH && walk->resumed_at)
        flow_take_back(walk->flow, walk->resumed_at);
    else
        flow_add_error(walk->flow, walk->state == WALK_FOLLOWING ? walk->ip : 0, code);
    walk->state = WALK_LOST;
    walk->return_count = walk->resumed_at = 0;
}

void pt_walk_fail(PtWalk *walk, int status)
{
    if (status == -pte_bad_query && walk->state == WALK_FOLLOWING)
        return pt_walk_lose(walk, TRACE_ERROR_MISMATCH);
    if (status != -pte_eos)
        pt_walk_lose(walk, TRACE_ERROR_BAD_PACKET);
    else if (walk->segment->pt.end_ip)
        pt_walk_to(walk, walk->segment->pt.end_ip);
    walk->state = WALK_ENDED;
}

void pt_walk_resume(PtWalk *walk, u64 ip)
{
    pt_walk_arrive(walk, ip);
    if (walk->is_in_guest || !traced_code_at(walk->flow->code, ip).size)
        return;
    walk->resumed_at = walk->flow->ranges.count;
    walk->state = WALK_FOLLOWING;
    flow_add_branch(walk->flow, 0, ip, IP_TRACE_BEGIN);
}

static inline void push_return(PtWalk *walk, BasicBlock *call, u64 address)
{
    walk->returns[walk->return_top++ % RETURN_STACK_SIZE] =
        (CompressedReturn){.address = address, .call = call};
    walk->return_count += walk->return_count < RETURN_STACK_SIZE;
}

/* The address is 0 if no call is known. */
static inline CompressedReturn pop_return(PtWalk *walk)
{
    if (!walk->return_count)
        return (CompressedReturn){0};
    walk->return_count--;
    return walk->returns[--walk->return_top % RETURN_STACK_SIZE];
}

/* `link` is where the block that followed last time is remembered. */
ALWAYS_INLINE BasicBlock *find_block(PtWalk *walk, BasicBlock **link)
{
    const Bytes code = walk->is_in_guest ? (Bytes){0} : flow_code_at(walk->flow, walk->ip);
    if (G_LIKELY(*link && (*link)->code == code.data))
        return *link;
    *link = code.size ? block_cache_find(walk->blocks, code, walk->flow->isa) : NULL;
    if (!*link)
        pt_walk_lose(walk, code.size ? TRACE_ERROR_MISMATCH : TRACE_ERROR_NO_CODE);
    return *link;
}

ALWAYS_INLINE void add_block(PtWalk *walk, const BasicBlock *block, u16 flags, u64 target)
{
    flow_add(walk->flow, (FlowRange){.start = walk->ip,
                                     .target = target,
                                     .size = block->size,
                                     .count = block->count,
                                     .flags = flags,
                                     .last_size = block->last_size});
    walk->ip = flags ? target : walk->ip + block->size;
}

static inline u64 direct_target(const PtWalk *walk, const BasicBlock *block)
{
    const u64 target = walk->ip + block->size + (u64)(i64)block->displacement;
    return walk->flow->isa == ISA_X86_32 ? (u32)target : target;
}

static inline bool is_near_call(const BasicBlock *block)
{
    return block->flags == (IP_BRANCH | IP_CALL) &&
           (block->displacement || block->end != ENDS_IN_DIRECT_BRANCH);
}

/* Takes a query's result. False if the walk has had to stop. */
ALWAYS_INLINE bool is_answered(PtWalk *walk, int status)
{
    if (G_UNLIKELY(status < 0)) {
        pt_walk_fail(walk, status);
        return false;
    }
    walk->status = status;
    walk->silent_blocks = 0;
    u64 tsc;
    if (walk->segment->has_clock && walk->libipt->pt_qry_time(walk->decoder, &tsc, NULL, NULL) >= 0)
        pt_walk_set_tsc(walk, tsc);
    return true;
}

static BasicBlock **take_indirect(PtWalk *walk, BasicBlock *block)
{
    u64 target = 0;
    if (!is_answered(walk, walk->libipt->pt_qry_indirect_branch(walk->decoder, &target)))
        return NULL;
    if (is_near_call(block))
        push_return(walk, block, walk->ip + block->size);
    add_block(walk, block, block->flags, target);
    pt_walk_arrive(walk, target);
    if (block->flags == IP_BRANCH)
        flow_check_for_unwinding(walk->flow);
    return &block->last_next[true];
}

static BasicBlock **take_return(PtWalk *walk, BasicBlock *block)
{
    const CompressedReturn caller = pop_return(walk);
    int is_taken = 0;
    const int status = walk->trace->compresses_returns
                           ? walk->libipt->pt_qry_cond_branch(walk->decoder, &is_taken)
                           : -pte_bad_query;
    if (status == -pte_bad_query)
        return take_indirect(walk, block);
    if (!is_answered(walk, status))
        return NULL;
    if (!is_taken || !caller.address) {
        if (is_taken)
            add_block(walk, block, block->flags | IP_TRACE_END, 0);
        pt_walk_lose(walk, is_taken ? TRACE_ERROR_NO_CALLER : TRACE_ERROR_MISMATCH);
        return NULL;
    }
    add_block(walk, block, block->flags, caller.address);
    return &caller.call->last_next[false];
}

/* Counts a block that leaves no packet. If there are too many, none of them ran. */
static inline bool loops_for_ever(PtWalk *walk)
{
    if (!walk->silent_blocks++)
        walk->silent_from = walk->flow->ranges.count;
    if (G_LIKELY(walk->silent_blocks <= MOST_SILENT_BLOCKS))
        return false;
    flow_take_back(walk->flow, MIN(walk->silent_from, walk->flow->ranges.count));
    pt_walk_lose(walk, TRACE_ERROR_ENDLESS_LOOP);
    walk->state = WALK_ENDED;
    return true;
}

/* Runs a whole block. Returns the link to the next, or NULL if the walk has had to stop. */
ALWAYS_INLINE BasicBlock **take_block(PtWalk *walk, BasicBlock *block)
{
    int is_taken = block->end == ENDS_IN_DIRECT_BRANCH;
    if (block->end == ENDS_IN_CONDITIONAL) {
        if (!is_answered(walk, walk->libipt->pt_qry_cond_branch(walk->decoder, &is_taken)))
            return NULL;
    } else if (block->end == ENDS_IN_RETURN) {
        return take_return(walk, block);
    } else if (block->end == ENDS_IN_INDIRECT) {
        return take_indirect(walk, block);
    } else if (loops_for_ever(walk)) {
        return NULL;
    } else if (is_near_call(block)) {
        push_return(walk, block, walk->ip + block->size);
    }
    add_block(walk, block, is_taken ? block->flags : 0, direct_target(walk, block));
    return &block->last_next[is_taken];
}

void pt_walk_follow(PtWalk *walk)
{
    BasicBlock *first = NULL, **link = &first;
    while (link && !(walk->status & (pts_event_pending | pts_eos))) {
        BasicBlock *block = find_block(walk, link);
        link = block ? take_block(walk, block) : NULL;
    }
}

static bool needs_packet(const BasicBlock *block)
{
    return block->end == ENDS_IN_CONDITIONAL || block->end == ENDS_IN_RETURN ||
           block->end == ENDS_IN_INDIRECT;
}

/* Runs the block's instructions before `address`. False unless one of them starts there. */
static bool take_block_up_to(PtWalk *walk, const BasicBlock *block, u64 address)
{
    FlowRange range = {.start = walk->ip};
    while (range.count < block->count && walk->ip + range.size != address)
        range.size += range.last_size = block->sizes[range.count++];
    if (range.count == block->count)
        return false;
    if (range.count)
        flow_add(walk->flow, range);
    walk->ip = address;
    return true;
}

void pt_walk_to(PtWalk *walk, u64 address)
{
    while (walk->state == WALK_FOLLOWING && walk->ip != address) {
        BasicBlock *block = find_block(walk, &(BasicBlock *){NULL});
        if (!block || take_block_up_to(walk, block, address))
            return;
        if (needs_packet(block))
            pt_walk_lose(walk, TRACE_ERROR_MISMATCH);
        else
            take_block(walk, block);
    }
}

/* Some processors do not say where a direct branch left an address filter's range (erratum
 * SKL014). */
static bool is_outside_filters(const PtWalk *walk, u64 address)
{
    u64 offset;
    const Binary *binary = traced_code_binary(walk->flow->code, address, &offset);
    FOR_EACH(AddressFilter, filter, walk->trace->filters)
        if (filter->path ? binary && str_equal(filter->path, binary->identity.path) &&
                               offset - filter->start < filter->size
                         : address - filter->start < filter->size)
            return false;
    return walk->trace->filters->len;
}

static bool turns_tracing_off(const PtWalk *walk, const BasicBlock *block, u64 target)
{
    if (block->end != ENDS_IN_DIRECT_BRANCH)
        return needs_packet(block) || (block->end == ENDS_IN_CR3_WRITE && !target);
    return target ? direct_target(walk, block) == target
                  : is_outside_filters(walk, direct_target(walk, block));
}

void pt_walk_out(PtWalk *walk, u64 target, u64 tsc)
{
    while (walk->state == WALK_FOLLOWING) {
        BasicBlock *block = find_block(walk, &(BasicBlock *){NULL});
        if (block && turns_tracing_off(walk, block, target)) {
            pt_walk_set_tsc(walk, tsc);
            if (block->end == ENDS_IN_RETURN)
                pop_return(walk);
            else if (is_near_call(block))
                push_return(walk, block, walk->ip + block->size);
            add_block(walk, block, IP_BRANCH | IP_TRACE_END | block->flags, target);
            return;
        }
        if (block)
            take_block(walk, block);
    }
}

void pt_walk_skip(PtWalk *walk)
{
    int status = walk->libipt->pt_qry_cond_branch(walk->decoder, &(int){0});
    u64 target = 0;
    if (status == -pte_bad_query)
        status = walk->libipt->pt_qry_indirect_branch(walk->decoder, &target);
    if (is_answered(walk, status) && target)
        pt_walk_resume(walk, target);
}
