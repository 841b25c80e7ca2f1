#include "perfdata/sleep_cause.h"

#include "perfdata/pack.h"

#define SLEEP_CAUSE_MAGIC UINT32_C(0x57414954) /* "WAIT" */

static void pack_name(GByteArray *out, const char *name)
{
    pack_bytes(out, name ?: "", name ? strnlen(name, LONGEST_SLEEP_NAME) : 0);
    pack_zeros(out, 1);
}

void sleep_cause_pack(GByteArray *out, size_t start, const SleepCause *cause)
{
    const u16 chain_count = (u16)MIN(cause->waker_chain.count, LONGEST_WAKER_CHAIN);
    pack_u32(out, SLEEP_CAUSE_MAGIC);
    pack_bytes(out, (const u8[]){cause->site.reason, cause->waker.kind}, 2);
    pack_bytes(out, &chain_count, sizeof chain_count);
    pack_u32(out, (u32)cause->waker.pid);
    pack_u32(out, (u32)cause->waker.tid);
    pack_u64(out, cause->site.futex);
    pack_bytes(out, cause->waker_chain.data, chain_count * sizeof(u64));
    pack_name(out, cause->site.syscall);
    pack_name(out, cause->site.wchan);
    pack_record_end(out, start, NULL);
}

SleepCause sleep_cause_decode(const Record *record, const Attr *attr, const Sample *sample)
{
    const SleepCause unknown = {.site = {.syscall = "", .wchan = ""}};
    if (!sample->chain.data)
        return unknown;
    Cursor rest = record_body(record);
    rest.at = sample->chain.data + sample->chain.count * sizeof(u64);
    if (attr->sample_type & PERF_SAMPLE_CGROUP)
        cursor_u64(&rest);
    if (cursor_u32(&rest) != SLEEP_CAUSE_MAGIC)
        return unknown;
    SleepCause cause = {0};
    cause.site.reason = cursor_u8(&rest);
    cause.waker.kind = cursor_u8(&rest);
    const u16 chain_count = cursor_u16(&rest);
    cause.waker.pid = (i32)cursor_u32(&rest);
    cause.waker.tid = (i32)cursor_u32(&rest);
    cause.site.futex = cursor_u64(&rest);
    cause.waker_chain = cursor_words(&rest, chain_count, 1);
    cause.site.syscall = cursor_string(&rest);
    cause.site.wchan = cursor_string(&rest);
    return rest.overrun || cause.site.reason >= SLEEP_REASONS || cause.waker.kind >= WAKER_KINDS
               ? unknown
               : cause;
}
