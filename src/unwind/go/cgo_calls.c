#include "unwind/go/cgo_calls.h"

#include "kernel/clock.h"
#include "system/process.h"

#include <time.h>
#include <unistd.h>

enum {
    M_IN_G = 48,      /* the offset of g.m, in every release of Go */
    M_COMPARED = 512, /* this much of a thread's m includes its count of cgo calls */
    STACK_READ = 64 << 10,
    THREADS_FOLLOWED = 1024,
};

/* One call into C, which was in progress from `since` to `until`. */
typedef struct {
    i32 tid;
    u64 since, until;
    u64 fp;
    GBytes *m, *chain;
} CgoCall;

struct CgoCalls {
    i64 clock_offset; /* of the recorder's own time namespace */
    CgoCall calls[THREADS_FOLLOWED];
};

CgoCalls *cgo_calls_new(void)
{
    CgoCalls *calls = g_new0(CgoCalls, 1);
    calls->clock_offset = process_clock_offset(getpid());
    return calls;
}

static void cgo_call_clear(CgoCall *call)
{
    g_clear_pointer(&call->m, g_bytes_unref);
    g_clear_pointer(&call->chain, g_bytes_unref);
}

void cgo_calls_free(CgoCalls *calls)
{
    for (size_t i = 0; i < THREADS_FOLLOWED; i++)
        cgo_call_clear(&calls->calls[i]);
    g_free(calls);
}

static GBytes *read_m(const CgoSample *sample)
{
    g_autoptr(GBytes) pointer = process_read_memory(sample->tid, sample->g + M_IN_G, sizeof(u64));
    Cursor in = cursor_over(bytes_view(pointer), false);
    return process_read_memory(sample->tid, cursor_u64(&in), M_COMPARED);
}

static GBytes *read_chain(const CgoSample *sample)
{
    g_autoptr(GBytes) stack = process_read_memory(sample->tid, sample->fp, STACK_READ);
    GByteArray *chain = g_byte_array_new();
    for (u64 at = 0;;) {
        const Bytes record = bytes_slice(bytes_view(stack), at, 2 * sizeof(u64));
        if (!record.size)
            break;
        g_byte_array_append(chain, record.data + sizeof(u64), sizeof(u64));
        const u64 next = load_u64(record.data, false) - sample->fp;
        at = next > at ? next : UINT64_MAX;
    }
    return g_byte_array_free_to_bytes(chain);
}

/* If the thread's m is unchanged since the last reading, the thread has begun no other call. */
static void read_again(const CgoCalls *calls, CgoCall *call, const CgoSample *sample)
{
    const u64 before = clock_now(CLOCK_MONOTONIC) - (u64)calls->clock_offset;
    g_autoptr(GBytes) m = read_m(sample);
    g_autoptr(GBytes) chain = read_chain(sample);
    if (call->m && call->tid == sample->tid && call->fp == sample->fp &&
        g_bytes_get_size(m) == M_COMPARED && g_bytes_equal(m, call->m) &&
        g_bytes_equal(chain, call->chain)) {
        call->until = before;
        return;
    }
    cgo_call_clear(call);
    const u64 after = clock_now(CLOCK_MONOTONIC) - (u64)calls->clock_offset;
    *call = (CgoCall){.tid = sample->tid,
                      .since = after,
                      .until = before,
                      .fp = sample->fp,
                      .m = g_steal_pointer(&m),
                      .chain = g_steal_pointer(&chain)};
}

Words cgo_calls_chain(CgoCalls *calls, const CgoSample *sample)
{
    CgoCall *call = &calls->calls[(u32)sample->tid % THREADS_FOLLOWED];
    if (sample->time > call->until)
        read_again(calls, call, sample);
    const bool is_covered = call->tid == sample->tid && call->fp == sample->fp &&
                            sample->time >= call->since && sample->time <= call->until;
    const Bytes chain = bytes_view(is_covered ? call->chain : NULL);
    return (Words){.data = chain.data, .count = (u32)(chain.size / sizeof(u64))};
}
