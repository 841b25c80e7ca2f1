/* Turns the elements that OpenCSD decodes from one segment into ranges. */
#include "hwtrace/etm/etm_trace.h"

enum { EXCEPTION_ETM4_CALL = 2, EXCEPTION_ETM3_SVC = 10 };

typedef struct {
    EtmTrace *trace;
    const Segment *segment;
    TraceFlow *flow;
    /* An element has no target, so its range waits for the next one. */
    FlowRange held;
    InstructionSet held_isa;
    bool is_holding, is_following;
    bool is_at_start; /* the trace has not said that it was off before the segment */
    bool has_lost_code;
} EtmWalk;

static void release(EtmWalk *walk, u64 target)
{
    if (!walk->is_holding)
        return;
    walk->is_holding = false;
    walk->held.target = target;
    walk->flow->isa = walk->held_isa;
    flow_add(walk->flow, walk->held);
    if (walk->held.flags == IP_BRANCH)
        flow_check_for_unwinding(walk->flow);
}

static void end_trace(EtmWalk *walk)
{
    walk->held.flags |= IP_BRANCH | IP_TRACE_END;
    release(walk, 0);
    walk->is_following = false;
}

static void lose(EtmWalk *walk, u64 address, TraceErrorCode code)
{
    end_trace(walk);
    flow_add_error(walk->flow, address, code);
}

static u64 held_end(const EtmWalk *walk)
{
    return walk->held.start + walk->held.size;
}

/* Execution has come to `address`. */
static void arrive(EtmWalk *walk, u64 address)
{
    /* With an address filter, it may have done so by way of code that is not traced. */
    if (walk->is_holding && !walk->held.flags && held_end(walk) != address)
        end_trace(walk);
    release(walk, address);
    if (!walk->is_following)
        flow_begin(walk->flow, address, walk->is_at_start);
    walk->is_following = true;
    walk->is_at_start = walk->has_lost_code = false;
}

static u16 flags_of(const ocsd_generic_trace_elem *element)
{
    if (!element->last_instr_exec ||
        (element->last_i_type != OCSD_INSTR_BR && element->last_i_type != OCSD_INSTR_BR_INDIRECT))
        return 0;
    const u16 flags = IP_BRANCH | (element->last_instr_cond ? IP_CONDITIONAL : 0);
    switch (element->last_i_subtype) {
    case OCSD_S_INSTR_BR_LINK:
        return flags | IP_CALL;
    case OCSD_S_INSTR_V8_RET:
    case OCSD_S_INSTR_V7_IMPLIED_RET:
        return flags | IP_RETURN;
    case OCSD_S_INSTR_V8_ERET:
        return flags | IP_RETURN | IP_INTERRUPT;
    default:
        return flags;
    }
}

static void take_range(EtmWalk *walk, const ocsd_generic_trace_elem *element)
{
    const InstructionSet isa = element->isa == ocsd_isa_thumb2 ? ISA_THUMB : ISA_ARM;
    u64 start = element->st_addr, count = element->num_instr_range;
    if (!count)
        return;
    arrive(walk, start);
    walk->flow->isa = walk->held_isa = isa;
    for (u8 sizes[LONGEST_RANGE]; count > LONGEST_RANGE; count -= LONGEST_RANGE) {
        FlowRange piece = {.start = start, .count = LONGEST_RANGE};
        for (u32 i =
                 etm_measure(NULL, 0, flow_code_at(walk->flow, start), isa, LONGEST_RANGE, sizes);
             i--;)
            piece.size += sizes[i];
        flow_add(walk->flow, piece);
        start += piece.size;
    }
    walk->held = (FlowRange){.start = start,
                             .size = (u16)(element->en_addr - start),
                             .count = (u16)count,
                             .flags = flags_of(element),
                             .last_size = element->last_instr_sz};
    walk->is_holding = true;
}

static void take_exception(EtmWalk *walk, const ocsd_generic_trace_elem *element)
{
    const bool is_etm3 = etm_unit(walk->trace, walk->segment->trace_unit)->magic == ETM3_MAGIC;
    if (!walk->is_holding && !element->excep_ret_addr)
        return;
    const u64 return_address = element->excep_ret_addr ? element->en_addr : held_end(walk);
    if (element->exception_number == (is_etm3 ? EXCEPTION_ETM3_SVC : EXCEPTION_ETM4_CALL) &&
        walk->is_holding && !walk->held.flags) {
        walk->held.flags = IP_BRANCH | IP_CALL | IP_SYSTEM;
        return;
    }
    if (walk->has_lost_code)
        return;
    arrive(walk, return_address);
    walk->held = (FlowRange){.start = return_address,
                             .flags = IP_BRANCH | IP_CALL | IP_ASYNC | IP_INTERRUPT};
    walk->is_holding = true;
}

/* A kernel at EL2 has the thread's id in CONTEXTIDR_EL2, which is traced in place of the VMID. */
static void take_context(EtmWalk *walk, const ocsd_pe_context *context)
{
    enum { VMID_IS_CONTEXT_ID = 1 << 7 | 1 << 15 }; /* in TRCCONFIGR */
    const TraceUnit *unit = etm_unit(walk->trace, walk->segment->trace_unit);
    const bool is_in_vmid = unit->magic != ETM3_MAGIC && (unit->registers[ETM4_TRCCONFIGR] &
                                                          VMID_IS_CONTEXT_ID) == VMID_IS_CONTEXT_ID;
    if (!(is_in_vmid ? context->vmid_valid : context->ctxt_id_valid))
        return;
    const i32 tid = (i32)(is_in_vmid ? context->vmid : context->context_id);
    if (tid != walk->flow->code->thread.tid)
        end_trace(walk);
    flow_set_thread(walk->flow, tid);
}

static void take_missing_code(EtmWalk *walk, u64 address)
{
    if (walk->has_lost_code)
        return;
    arrive(walk, address);
    lose(walk, address, TRACE_ERROR_NO_CODE);
    walk->has_lost_code = true;
}

/* The next segment's first address is the last one's target. Returns whether to go on. */
static bool take_overlap(EtmWalk *walk, const ocsd_generic_trace_elem *element)
{
    const ocsd_gen_trc_elem_t type = element->elem_type;
    if (type == OCSD_GEN_TRC_ELEM_INSTR_RANGE || type == OCSD_GEN_TRC_ELEM_ADDR_NACC)
        release(walk, element->st_addr);
    else if (type == OCSD_GEN_TRC_ELEM_EXCEPTION && element->excep_ret_addr)
        release(walk, element->en_addr);
    return walk->is_holding && type != OCSD_GEN_TRC_ELEM_TRACE_ON;
}

static bool take_element(void *context, const ocsd_generic_trace_elem *element, u32 offset)
{
    EtmWalk *walk = context;
    if (offset >= walk->segment->size && element->elem_type != OCSD_GEN_TRC_ELEM_TIMESTAMP)
        return take_overlap(walk, element);
    switch (element->elem_type) {
    case OCSD_GEN_TRC_ELEM_INSTR_RANGE:
        take_range(walk, element);
        break;
    case OCSD_GEN_TRC_ELEM_EXCEPTION:
        take_exception(walk, element);
        break;
    case OCSD_GEN_TRC_ELEM_EXCEPTION_RET:
        walk->held.flags = IP_BRANCH | IP_RETURN | IP_INTERRUPT;
        break;
    case OCSD_GEN_TRC_ELEM_ADDR_NACC:
        take_missing_code(walk, element->st_addr);
        break;
    case OCSD_GEN_TRC_ELEM_TRACE_ON:
        end_trace(walk);
        if (element->trace_on_reason == TRACE_ON_OVERFLOW)
            lose(walk, 0, TRACE_ERROR_OVERFLOW);
        walk->is_at_start = false;
        break;
    case OCSD_GEN_TRC_ELEM_NO_SYNC:
        if (element->unsync_eot_info == UNSYNC_OVERFLOW)
            lose(walk, 0, TRACE_ERROR_OVERFLOW);
        else if (element->unsync_eot_info == UNSYNC_BAD_PACKET)
            lose(walk, 0, TRACE_ERROR_BAD_PACKET);
        break;
    case OCSD_GEN_TRC_ELEM_PE_CONTEXT:
        take_context(walk, &element->context);
        break;
    case OCSD_GEN_TRC_ELEM_TIMESTAMP:
        if (walk->segment->has_clock)
            flow_set_time(walk->flow,
                          ticks_to_time(&walk->trace->index->context.rate, element->timestamp));
        break;
    default:
        break;
    }
    return !walk->flow->is_full;
}

void etm_decode(void *trace, unsigned worker, const Segment *segment, TraceFlow *flow)
{
    EtmWalk walk = {.trace = trace, .segment = segment, .flow = flow, .is_at_start = true};
    if (etm_trace_run(trace, worker, segment->trace_unit, bytes_view(segment->bytes),
                      (ElementSink){.take = take_element, .context = &walk, .flow = flow}))
        end_trace(&walk);
    else
        lose(&walk, 0, TRACE_ERROR_BAD_PACKET);
}
