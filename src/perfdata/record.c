#include "perfdata/record.h"

#include <sys/mman.h>

const char *record_type_name(u32 type)
{
    static const char *const names[RECORD_TYPE_COUNT] = {
        [PERF_RECORD_MMAP] = "MMAP",
        [PERF_RECORD_LOST] = "LOST",
        [PERF_RECORD_COMM] = "COMM",
        [PERF_RECORD_EXIT] = "EXIT",
        [PERF_RECORD_THROTTLE] = "THROTTLE",
        [PERF_RECORD_UNTHROTTLE] = "UNTHROTTLE",
        [PERF_RECORD_FORK] = "FORK",
        [PERF_RECORD_READ] = "READ",
        [PERF_RECORD_SAMPLE] = "SAMPLE",
        [PERF_RECORD_MMAP2] = "MMAP2",
        [PERF_RECORD_AUX] = "AUX",
        [PERF_RECORD_ITRACE_START] = "ITRACE_START",
        [PERF_RECORD_LOST_SAMPLES] = "LOST_SAMPLES",
        [PERF_RECORD_SWITCH] = "SWITCH",
        [PERF_RECORD_SWITCH_CPU_WIDE] = "SWITCH_CPU_WIDE",
        [PERF_RECORD_NAMESPACES] = "NAMESPACES",
        [PERF_RECORD_KSYMBOL] = "KSYMBOL",
        [PERF_RECORD_BPF_EVENT] = "BPF_EVENT",
        [PERF_RECORD_CGROUP] = "CGROUP",
        [PERF_RECORD_TEXT_POKE] = "TEXT_POKE",
        [PERF_RECORD_AUX_OUTPUT_HW_ID] = "AUX_OUTPUT_HW_ID",
        [RECORD_CALLCHAIN_DEFERRED] = "CALLCHAIN_DEFERRED",
        [RECORD_ATTR] = "ATTR",
        [RECORD_EVENT_TYPE] = "EVENT_TYPE",
        [RECORD_TRACING_DATA] = "TRACING_DATA",
        [RECORD_BUILD_ID] = "BUILD_ID",
        [RECORD_FINISHED_ROUND] = "FINISHED_ROUND",
        [RECORD_ID_INDEX] = "ID_INDEX",
        [RECORD_AUXTRACE_INFO] = "AUXTRACE_INFO",
        [RECORD_AUXTRACE] = "AUXTRACE",
        [RECORD_AUXTRACE_ERROR] = "AUXTRACE_ERROR",
        [RECORD_THREAD_MAP] = "THREAD_MAP",
        [RECORD_CPU_MAP] = "CPU_MAP",
        [RECORD_STAT_CONFIG] = "STAT_CONFIG",
        [RECORD_STAT] = "STAT",
        [RECORD_STAT_ROUND] = "STAT_ROUND",
        [RECORD_EVENT_UPDATE] = "EVENT_UPDATE",
        [RECORD_TIME_CONV] = "TIME_CONV",
        [RECORD_FEATURE] = "FEATURE",
        [RECORD_COMPRESSED] = "COMPRESSED",
        [RECORD_FINISHED_INIT] = "FINISHED_INIT",
        [RECORD_COMPRESSED2] = "COMPRESSED2",
        [RECORD_BPF_METADATA] = "BPF_METADATA",
        [RECORD_SCHEDSTAT_CPU] = "SCHEDSTAT_CPU",
        [RECORD_SCHEDSTAT_DOMAIN] = "SCHEDSTAT_DOMAIN",
    };
    return type < RECORD_TYPE_COUNT ? names[type] : NULL;
}

bool record_decode_mmap(const Record *record, MmapRecord *mmap)
{
    Cursor body = record_body(record);
    *mmap = (MmapRecord){0};
    mmap->pid = (i32)cursor_u32(&body);
    mmap->tid = (i32)cursor_u32(&body);
    mmap->start = cursor_u64(&body);
    mmap->size = cursor_u64(&body);
    mmap->file_offset = cursor_u64(&body);
    if (record->type == PERF_RECORD_MMAP) {
        mmap->protection = record->misc & PERF_RECORD_MISC_MMAP_DATA ? PROT_READ : PROT_EXEC;
    } else {
        if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
            u8 size = cursor_u8(&body);
            cursor_skip(&body, 3);
            mmap->build_id = build_id_from(bytes_slice(cursor_bytes(&body, BUILD_ID_MAX), 0, size));
        } else {
            mmap->major = cursor_u32(&body);
            mmap->minor = cursor_u32(&body);
            mmap->inode = cursor_u64(&body);
            mmap->generation = cursor_u64(&body);
        }
        mmap->protection = cursor_u32(&body);
        mmap->flags = cursor_u32(&body);
    }
    mmap->path = cursor_string(&body);
    return !body.overrun;
}

bool record_decode_comm(const Record *record, CommRecord *comm)
{
    Cursor body = record_body(record);
    comm->pid = (i32)cursor_u32(&body);
    comm->tid = (i32)cursor_u32(&body);
    comm->name = cursor_string(&body);
    comm->arguments = (Bytes){0};
    if (record_is_command_line(record)) {
        cursor_skip(&body, -(size_t)(body.at - record->bytes) % sizeof(u64));
        comm->arguments = cursor_bytes(&body, cursor_u64(&body));
    }
    return !body.overrun;
}

bool record_decode_task(const Record *record, TaskRecord *task)
{
    Cursor body = record_body(record);
    task->pid = (i32)cursor_u32(&body);
    task->parent_pid = (i32)cursor_u32(&body);
    task->tid = (i32)cursor_u32(&body);
    task->parent_tid = (i32)cursor_u32(&body);
    return !body.overrun;
}

bool record_decode_ksymbol(const Record *record, KsymbolRecord *symbol)
{
    Cursor body = record_body(record);
    symbol->start = cursor_u64(&body);
    symbol->size = cursor_u32(&body);
    symbol->type = cursor_u16(&body);
    symbol->flags = cursor_u16(&body);
    symbol->name = cursor_string(&body);
    return !body.overrun;
}

bool record_decode_lost(const Record *record, LostRecord *lost)
{
    Cursor body = record_body(record);
    lost->id = record->type == PERF_RECORD_LOST ? cursor_u64(&body) : 0;
    lost->count = cursor_u64(&body);
    return !body.overrun;
}

bool record_decode_throttle(const Record *record, ThrottleRecord *throttle)
{
    Cursor body = record_body(record);
    throttle->stops = record->type == PERF_RECORD_THROTTLE;
    throttle->time = cursor_u64(&body);
    throttle->id = cursor_u64(&body);
    throttle->stream = cursor_u64(&body);
    return !body.overrun;
}

bool record_decode_deferred(const Record *record, DeferredRecord *deferred)
{
    Cursor body = record_body(record);
    deferred->cookie = cursor_u64(&body);
    deferred->chain = cursor_words(&body, cursor_u64(&body), 1);
    return !body.overrun;
}

bool record_decode_build_id(const Record *record, BuildIdRecord *entry)
{
    Cursor body = record_body(record);
    cursor_skip(&body, sizeof(i32)); /* the guest's pid */
    Bytes padded = cursor_bytes(&body, BUILD_ID_MAX);
    u8 size = cursor_u8(&body);
    cursor_skip(&body, 3);
    entry->id = build_id_from(record->misc & MISC_BUILD_ID_HAS_SIZE ? bytes_slice(padded, 0, size)
                                                                    : padded);
    entry->cpu_mode = record_cpu_mode(record);
    entry->path = cursor_string(&body);
    return !body.overrun;
}

enum { MMAP2_FILE_OFFSET_AT = 32, MMAP2_GENERATION_AT = 56, MMAP2_FLAGS_AT = 68 };

void record_set_file_offset(const Record *record, u64 offset)
{
    memcpy((u8 *)record->bytes + MMAP2_FILE_OFFSET_AT, &offset, sizeof offset);
}

void record_set_mapping_flags(const Record *record, u32 flags)
{
    memcpy((u8 *)record->bytes + MMAP2_FLAGS_AT, &flags, sizeof flags);
}

void record_set_generation(const Record *record, u64 generation)
{
    memcpy((u8 *)record->bytes + MMAP2_GENERATION_AT, &generation, sizeof generation);
}

void record_set_misc(const Record *record, u16 misc)
{
    memcpy((u8 *)record->bytes + offsetof(struct perf_event_header, misc), &misc, sizeof misc);
}

/* perch's own LOST records have a mark in `misc`, a value in place of the id, and a count of zero,
 * as the kernel's count the loss. */
static bool decode_marked_lost(const Record *record, u16 mark, u64 *value)
{
    LostRecord lost;
    if (record->type != PERF_RECORD_LOST || !(record->misc & mark) ||
        !record_decode_lost(record, &lost) || lost.count)
        return false;
    *value = lost.id;
    return true;
}

bool record_decode_gap(const Record *record, u64 *since)
{
    return decode_marked_lost(record, MISC_LOST_SIDE_BAND, since);
}

bool record_decode_rate_divisor(const Record *record, u64 *divisor)
{
    return decode_marked_lost(record, MISC_RATE_DIVISOR, divisor);
}

bool record_reports_lost_samples(const Record *record)
{
    LostRecord lost;
    return record->type == PERF_RECORD_LOST && !(record->misc & MISC_LOST_SIDE_BAND) &&
           record_decode_lost(record, &lost) && lost.count;
}
