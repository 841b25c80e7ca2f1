/* What is known of a CoreSight trace from its recording, and OpenCSD's decoders for it. For this
 * folder only. */
#pragma once

#include "base/library.h"
#include "base/lock.h"
#include "hwtrace/format.h"

#include <opencsd/c_api/opencsd_c_api.h>

#define OPENCSD_FUNCTIONS(X)        \
    X(ocsd_create_dcd_tree)         \
    X(ocsd_def_errlog_init)         \
    X(ocsd_destroy_dcd_tree)        \
    X(ocsd_dt_add_callback_mem_acc) \
    X(ocsd_dt_create_decoder)       \
    X(ocsd_dt_process_data)         \
    X(ocsd_dt_set_gen_elem_outfn)

typedef struct {
    OPENCSD_FUNCTIONS(LIBRARY_MEMBER)
} Opencsd;

/* One CPU's ETM or ETE. */
typedef struct {
    i32 cpu;
    u64 magic;
    u32 registers[ETE_REGISTERS];
    bool has_clock; /* its timestamps can be converted to the recording's clock */
} TraceUnit;

/* What gets a decoder's elements, and gives it code. */
typedef struct {
    /* Returning false stops the decoding. `offset` is of the packet that the element came from. */
    bool (*take)(void *context, const ocsd_generic_trace_elem *element, u32 offset);
    void *context;
    TraceFlow *flow; /* NULL: there is no code */
} ElementSink;

typedef struct {
    Opencsd opencsd;
    const AuxIndex *index;
    GArray *units;
    bool uses_clock;
    GPtrArray *workers;   /* each one's decoders; and last, those for cutting */
    pthread_mutex_t lock; /* OpenCSD keeps a list of all its decoders */
} EtmTrace;

/* Decodes one unit's bytes, which start at a synchronisation point. False if they are damaged. */
bool etm_trace_run(EtmTrace *trace, unsigned worker, u32 unit, Bytes bytes, ElementSink sink);

static inline unsigned etm_cutting_worker(const EtmTrace *trace)
{
    return trace->workers->len - 1;
}

static inline const TraceUnit *etm_unit(const EtmTrace *trace, u32 unit)
{
    return &g_array_index(trace->units, TraceUnit, unit);
}

u32 etm_measure(void *trace, unsigned worker, Bytes code, InstructionSet isa, u32 count, u8 *sizes);
bool etm_cut(void *state, AreaCursor *cursor, GPtrArray *segments);
void etm_decode(void *trace, unsigned worker, const Segment *segment, TraceFlow *flow);
