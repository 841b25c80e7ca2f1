/* What script's text, scripts and dlfilters all ask about a worker's sample. */
#pragma once

#include "engine/worker.h"
#include "fields/place.h"
#include "perfdata/auxtrace/synthesized.h"
#include "symbols/executed_code.h"
#include "symbols/symbol_table.h"

#include <elf.h>

static inline bool attr_is_page_fault(const Attr *attr)
{
    return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_PAGE_FAULTS ||
                                                attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
                                                attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

/* Whether perf gives a name to a sample's `addr`. */
static inline bool attr_has_named_address(const Attr *attr)
{
    return attr_lists_branches(attr) ||
           (attr->sample_type & PERF_SAMPLE_ADDR && attr_is_page_fault(attr));
}

/* An STB_ constant. */
static inline int symbol_binding(const Symbol *symbol)
{
    return symbol->rank & RANK_LOCAL    ? STB_LOCAL
           : symbol->rank & RANK_GLOBAL ? STB_GLOBAL
                                        : STB_WEAK;
}

/* `size` is 0 unless a trace gave it. No bytes if the code is not known. */
static inline Bytes instruction_bytes(const Binary *binary, u64 offset, u32 size)
{
    u64 first;
    const Bytes around = executed_code_around(binary, offset, &first);
    return bytes_slice(around, offset - first, size ?: executed_instruction_size(binary, offset));
}

static inline FlowDetail worker_flow_detail(const Worker *worker)
{
    return flow_detail_of(&worker->event->attr, &worker->sample, worker->current->record.swap);
}

static inline Frame worker_address_frame(Worker *worker)
{
    return stack_reader_frame_anywhere(&worker->stacks, worker->sample.address);
}

static inline const Location *worker_sample_location(Worker *worker)
{
    Frame frame = worker_sample_frame(worker);
    return frame_locate(&frame, worker->session->catalog);
}

/* As in perf, all ones if it was not recorded. */
static inline u64 worker_stream_id(const Worker *worker)
{
    const u64 type = worker->current->event->attr.sample_type;
    const u64 before =
        LEADING_FIELDS & ~(PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD);
    return type & PERF_SAMPLE_STREAM_ID
               ? record_word(&worker->current->record, (size_t)__builtin_popcountll(type & before))
               : UINT64_MAX;
}
