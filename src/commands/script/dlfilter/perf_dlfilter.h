/* The interface between `script --dlfilter` and a filter, as perf-dlfilter(1) describes it. The
 * names and layouts are perf's, so one filter works in both. */
#ifndef PERCH_PERF_DLFILTER_H
#define PERCH_PERF_DLFILTER_H

#include <linux/perf_event.h>
#include <linux/types.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PERF_DLFILTER_HAS_MACHINE_PID

/* What kind of branch a sample of an instruction trace is. */
enum {
    PERF_DLFILTER_FLAG_BRANCH = 1 << 0,
    PERF_DLFILTER_FLAG_CALL = 1 << 1,
    PERF_DLFILTER_FLAG_RETURN = 1 << 2,
    PERF_DLFILTER_FLAG_CONDITIONAL = 1 << 3,
    PERF_DLFILTER_FLAG_SYSCALLRET = 1 << 4,
    PERF_DLFILTER_FLAG_ASYNC = 1 << 5,
    PERF_DLFILTER_FLAG_INTERRUPT = 1 << 6,
    PERF_DLFILTER_FLAG_TX_ABORT = 1 << 7,
    PERF_DLFILTER_FLAG_TRACE_BEGIN = 1 << 8,
    PERF_DLFILTER_FLAG_TRACE_END = 1 << 9,
    PERF_DLFILTER_FLAG_IN_TX = 1 << 10,
    PERF_DLFILTER_FLAG_VMENTRY = 1 << 11,
    PERF_DLFILTER_FLAG_VMEXIT = 1 << 12,
};

/* A sample, and all that it points to, lasts only until the filter returns. */
struct perf_dlfilter_sample {
    __u32 size; /* of this struct */
    __u16 ins_lat, p_stage_cyc;
    __u64 ip;
    __s32 pid, tid;
    __u64 time, addr, id, stream_id, period, weight, transaction;
    __u64 insn_cnt, cyc_cnt; /* always 0 in perch */
    __s32 cpu;
    __u32 flags; /* PERF_DLFILTER_FLAG_ */
    __u64 data_src, phys_addr, data_page_size, code_page_size, cgroup;
    __u8 cpumode;
    __u8 addr_correlates_sym; /* resolve_addr has an answer */
    __u16 misc;
    __u32 raw_size;
    const void *raw_data;
    __u64 brstack_nr;
    const struct perf_branch_entry *brstack;
    __u64 raw_callchain_nr;
    const __u64 *raw_callchain;
    const char *event;
    __s32 machine_pid, vcpu; /* 0 and -1 for a sample of the host */
};

/* What is at an address. A name that is unknown is NULL. */
struct perf_dlfilter_al {
    __u32 size; /* of this struct */
    __u32 symoff;
    const char *sym;
    __u64 addr; /* in the binary */
    __u64 sym_start, sym_end;
    const char *dso;
    __u8 sym_binding; /* an STB_ constant of <elf.h> */
    __u8 is_64_bit, is_kernel_ip;
    __u32 buildid_size;
    __u8 *buildid;
    /* Only resolve_ip sets these two. */
    __u8 filtered; /* script's own filters drop the sample */
    const char *comm;
    void *priv;
};

/* A filter defines a variable of this type and name, and perch fills it in. Only `args` works in
 * `start` and `stop`. */
struct perf_dlfilter_fns {
    const struct perf_dlfilter_al *(*resolve_ip)(void *ctx);
    const struct perf_dlfilter_al *(*resolve_addr)(void *ctx);
    /* The values of --dlarg. */
    char **(*args)(void *ctx, int *dlargc);
    /* Set al->size first. Returns 0 or -1. */
    __s32 (*resolve_address)(void *ctx, __u64 address, struct perf_dlfilter_al *al);
    const __u8 *(*insn)(void *ctx, __u32 *length);
    const char *(*srcline)(void *ctx, __u32 *line_number);
    struct perf_event_attr *(*attr)(void *ctx);
    /* Returns how many bytes it read, or -1. */
    __s32 (*object_code)(void *ctx, __u64 ip, void *buf, __u32 len);
    /* Call this after resolve_address. */
    void (*al_cleanup)(void *ctx, struct perf_dlfilter_al *al);
    void *(*reserved[119])(void *);
};

/* A filter defines any of these. A negative result is an error, and ends the command. */
int start(void **data, void *ctx);
int stop(void *data, void *ctx);
/* These return 0 to keep the sample, and 1 to drop it. The early one sees every sample, and the
 * other only those that script's own filters keep. */
int filter_event_early(void *data, const struct perf_dlfilter_sample *sample, void *ctx);
int filter_event(void *data, const struct perf_dlfilter_sample *sample, void *ctx);
/* For --list-dlfilters. */
const char *filter_description(const char **long_description);

#ifdef __cplusplus
}
#endif

#endif
