#include "ui/export/side_band_members.h"

#define TASK_MEMBERS                          \
    {                                         \
        {"pid"}, {"ppid"}, {"tid"}, {"ptid"}, \
        {                                     \
            "time", MEMBER_NUMBER             \
        }                                     \
    }
#define MMAP_MEMBERS                                                          \
    {                                                                         \
        {"pid"}, {"tid"}, {"start", MEMBER_ADDRESS}, {"len", MEMBER_ADDRESS}, \
            {"pgoff", MEMBER_ADDRESS},                                        \
        {                                                                     \
            "filename", MEMBER_TEXT                                           \
        }                                                                     \
    }

const SideBandLayout side_band_layouts[] = {
    [PERF_RECORD_COMM] = {"comm", {{"pid"}, {"tid"}, {"comm", MEMBER_TEXT}}},
    [PERF_RECORD_FORK] = {"fork", TASK_MEMBERS},
    [PERF_RECORD_EXIT] = {"exit", TASK_MEMBERS},
    [PERF_RECORD_MMAP] = {"mmap", MMAP_MEMBERS},
    [PERF_RECORD_MMAP2] = {"mmap2", MMAP_MEMBERS},
};

static bool decode(const Record *record, SideBandValues *values)
{
    CommRecord comm = {0};
    TaskRecord task = {0};
    MmapRecord mmap = {0};
    bool is_whole;
    if (record->type == PERF_RECORD_COMM) {
        is_whole = record_decode_comm(record, &comm);
        *values = (SideBandValues){.numbers = {comm.pid, comm.tid}, .text = comm.name};
    } else if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT) {
        is_whole = record_decode_task(record, &task);
        *values = (SideBandValues){.numbers = {task.pid, task.parent_pid, task.tid, task.parent_tid,
                                               (i64)record_word(record, 2)}};
    } else {
        is_whole = record_decode_mmap(record, &mmap);
        *values = (SideBandValues){
            .numbers = {mmap.pid, mmap.tid, (i64)mmap.start, (i64)mmap.size, (i64)mmap.file_offset},
            .text = mmap.path};
    }
    return is_whole;
}

const SideBandLayout *side_band_members(const Worker *worker, const Filter *filter,
                                        SideBandValues *values)
{
    const Record *record = &worker->current->record;
    if (record->type >= G_N_ELEMENTS(side_band_layouts) || !side_band_layouts[record->type].name ||
        record_is_command_line(record))
        return NULL;
    /* A synthesized record has no time or CPU, and applies to the whole recording. */
    if (worker->sample.time && !filter_admits_trailer(filter, &worker->sample))
        return NULL;
    return decode(record, values) ? &side_band_layouts[record->type] : NULL;
}
