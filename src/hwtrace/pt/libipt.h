/* The functions of libipt, which is loaded only when there is a trace to decode. */
#pragma once

#include "base/library.h"

#include <intel-pt.h>

#define LIBIPT_FUNCTIONS(X)   \
    X(pt_cpu_errata)          \
    X(pt_image_set_callback)  \
    X(pt_insn_alloc_decoder)  \
    X(pt_insn_event)          \
    X(pt_insn_free_decoder)   \
    X(pt_insn_get_image)      \
    X(pt_insn_next)           \
    X(pt_insn_sync_set)       \
    X(pt_pkt_alloc_decoder)   \
    X(pt_pkt_free_decoder)    \
    X(pt_pkt_next)            \
    X(pt_pkt_sync_set)        \
    X(pt_qry_alloc_decoder)   \
    X(pt_qry_cond_branch)     \
    X(pt_qry_event)           \
    X(pt_qry_free_decoder)    \
    X(pt_qry_indirect_branch) \
    X(pt_qry_sync_set)        \
    X(pt_qry_time)

typedef struct {
    LIBIPT_FUNCTIONS(LIBRARY_MEMBER)
} Libipt;

#define PSB_PACKET "\2\202\2\202\2\202\2\202\2\202\2\202\2\202\2\202"
