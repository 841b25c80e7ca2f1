/* Decodes one segment of Intel PT. This has the events: all that happens between branches. */
#include "hwtrace/pt/pt_walk.h"

static void add_event(const PtWalk *walk, u32 kind, u32 detail, u64 payload)
{
    flow_add_event(walk->flow, walk->state == WALK_FOLLOWING ? walk->ip : 0,
                   (TraceEvent){.kind = kind, .detail = detail, .payload = payload});
}

static void begin(PtWalk *walk, u64 ip, bool is_in_flow)
{
    pt_walk_arrive(walk, ip);
    flow_begin(walk->flow, ip, is_in_flow);
    walk->state = WALK_FOLLOWING;
    walk->resumed_at = walk->silent_blocks = 0;
}

/* The address of the instruction that an event comes before; 0 if it has none. */
static u64 address_of(const struct pt_event *event)
{
    /* For these two, it is the target that may be suppressed. */
    if (event->type == ptev_async_disabled)
        return event->variant.async_disabled.at;
    if (event->type == ptev_async_branch)
        return event->variant.async_branch.from;
    if (event->ip_suppressed || event->status_update)
        return 0;
    switch (event->type) {
    case ptev_tsx:
        return event->variant.tsx.ip;
    case ptev_exstop:
        return event->variant.exstop.ip;
    case ptev_mwait:
        return event->variant.mwait.ip;
    case ptev_ptwrite:
        return event->variant.ptwrite.ip;
    default:
        return 0;
    }
}

static void interrupt(PtWalk *walk, u64 target, bool ends_trace)
{
    const u16 flags = walk->is_aborting ? IP_ABORT
                      : ends_trace      ? IP_ASYNC
                                        : IP_CALL | IP_ASYNC | IP_INTERRUPT;
    walk->is_aborting = false;
    if (walk->state == WALK_FOLLOWING) {
        flow_add_branch(walk->flow, walk->ip, target, flags | (ends_trace ? IP_TRACE_END : 0));
        pt_walk_arrive(walk, target);
    } else if (!ends_trace) {
        pt_walk_resume(walk, target);
    }
    if (ends_trace)
        walk->state = WALK_DISABLED;
}

static void change_mode(PtWalk *walk, const struct pt_event *event)
{
    walk->next_isa = event->variant.exec_mode.mode == ptem_64bit ? ISA_X86_64 : ISA_X86_32;
    walk->mode_ip = event->variant.exec_mode.ip;
    if (event->status_update || event->ip_suppressed || walk->mode_ip == walk->ip)
        walk->flow->isa = walk->next_isa;
}

static void change_transaction(PtWalk *walk, const struct pt_event *event)
{
    const u16 inside = event->variant.tsx.speculative ? IP_IN_TRANSACTION : 0;
    const bool has_changed = inside != walk->flow->lasting_flags && !event->status_update;
    walk->flow->lasting_flags = inside;
    walk->is_aborting = event->variant.tsx.aborted && has_changed;
    if (has_changed)
        add_event(walk, EVENT_TRANSACTION, walk->is_aborting ? IP_BRANCH | IP_ABORT : inside, 0);
}

static void change_ratio(PtWalk *walk, u8 ratio)
{
    const TickRate *rate = &walk->trace->rate;
    const u32 nominal = walk->trace->config.nom_freq;
    /* The TSC ticks at the nominal ratio. */
    const double bus_khz = rate->multiplier && nominal
                               ? 1e6 * (double)BIT(rate->shift) / (double)rate->multiplier / nominal
                               : 0;
    if (ratio != walk->ratio)
        add_event(walk, SYNTH_CBR, ratio | nominal << 16, (u64)MIN(ratio * bus_khz + 0.5, 1e9));
    walk->ratio = ratio;
}

static void add_power_event(const PtWalk *walk, const struct pt_event *event)
{
    const typeof(event->variant) *of = &event->variant;
    if (event->type == ptev_exstop)
        add_event(walk, SYNTH_EXSTOP, !event->ip_suppressed, 0);
    else if (event->type == ptev_mwait)
        add_event(walk, SYNTH_MWAIT, 0, of->mwait.hints | (u64)of->mwait.ext << 32);
    else if (event->type == ptev_pwre)
        add_event(walk, SYNTH_PWRE, 0,
                  (u32)(of->pwre.hw << 7 | of->pwre.sub_state << 8 | of->pwre.state << 12));
    else if (event->type == ptev_pwrx)
        add_event(walk, SYNTH_PWRX, 0,
                  (u32)(of->pwrx.deepest | of->pwrx.last << 4 | of->pwrx.interrupt << 8 |
                        of->pwrx.store << 10 | of->pwrx.autonomous << 11));
}

static void overflow(PtWalk *walk, u64 ip)
{
    pt_walk_lose(walk, TRACE_ERROR_OVERFLOW);
    walk->state = WALK_DISABLED;
    walk->flow->lasting_flags = 0;
    if (ip)
        begin(walk, ip, false);
}

static void apply_event(PtWalk *walk, const struct pt_event *event)
{
    const typeof(event->variant) *of = &event->variant;
    const bool has_ip = !event->ip_suppressed;
    switch (event->type) {
    case ptev_enabled:
        return begin(walk, of->enabled.ip, false);
    case ptev_disabled:
        walk->state = WALK_DISABLED;
        return;
    case ptev_async_disabled:
        return interrupt(walk, has_ip ? of->async_disabled.ip : 0, true);
    case ptev_async_branch:
        return interrupt(walk, has_ip ? of->async_branch.to : 0, !has_ip);
    case ptev_overflow:
        return overflow(walk, has_ip ? of->overflow.ip : 0);
    case ptev_exec_mode:
        return change_mode(walk, event);
    case ptev_tsx:
        return change_transaction(walk, event);
    case ptev_paging:
    case ptev_async_paging:
        walk->is_in_guest =
            event->type == ptev_paging ? of->paging.non_root : of->async_paging.non_root;
        return;
    case ptev_ptwrite:
        return add_event(walk, SYNTH_PTWRITE, has_ip, of->ptwrite.payload);
    case ptev_cbr:
        return change_ratio(walk, (u8)of->cbr.ratio);
    default:
        return add_power_event(walk, event);
    }
}

static void take_event(PtWalk *walk)
{
    struct pt_event event;
    const int status = walk->libipt->pt_qry_event(walk->decoder, &event, sizeof event);
    if (status < 0)
        return pt_walk_fail(walk, status);
    walk->status = status;
    const u64 tsc = event.has_tsc ? event.tsc : walk->tsc;
    if (event.type == ptev_disabled)
        pt_walk_out(walk, event.ip_suppressed ? 0 : event.variant.disabled.ip, tsc);
    else if (address_of(&event))
        pt_walk_to(walk, address_of(&event));
    if (walk->state == WALK_ENDED)
        return;
    pt_walk_set_tsc(walk, tsc);
    apply_event(walk, &event);
}

static void start(PtWalk *walk)
{
    u64 ip = 0;
    walk->status = walk->libipt->pt_qry_sync_set(walk->decoder, &ip, 0);
    if (walk->status < 0)
        return pt_walk_fail(walk, walk->status);
    const bool is_tracing = !(walk->status & pts_ip_suppressed);
    flow_add_event(walk->flow, is_tracing ? ip : 0,
                   (TraceEvent){.kind = SYNTH_PSB, .payload = walk->segment->position});
    if (is_tracing)
        begin(walk, ip, true);
}

void pt_decode(void *state, unsigned worker, const Segment *segment, TraceFlow *flow)
{
    const PtTrace *trace = state;
    const struct pt_config config = pt_config_for(trace, bytes_view(segment->bytes));
    PtWalk walk = {.trace = trace,
                   .libipt = &trace->libipt,
                   .decoder = trace->libipt.pt_qry_alloc_decoder(&config),
                   .blocks = trace->blocks->pdata[worker],
                   .segment = segment,
                   .flow = flow,
                   .ratio = segment->pt.earlier_ratio};
    for (start(&walk); walk.state != WALK_ENDED && !flow->is_full;) {
        if (walk.status & pts_event_pending)
            take_event(&walk);
        else if (walk.status & pts_eos)
            pt_walk_fail(&walk, -pte_eos);
        else if (walk.state == WALK_FOLLOWING)
            pt_walk_follow(&walk);
        else
            pt_walk_skip(&walk);
    }
    trace->libipt.pt_qry_free_decoder(walk.decoder);
}
