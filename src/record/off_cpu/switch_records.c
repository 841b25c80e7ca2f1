#include "record/off_cpu/switch_records.h"

#include "perfdata/pack.h"
#include "system/host.h"

enum { KTHREADD = 2 }; /* the parent of the kernel's own threads */

void switch_note_pack(GByteArray *out, u32 type, const Sample *content)
{
    const size_t start = pack_record_start(out, type, 0);
    pack_u32(out, (u32)content->pid);
    pack_u32(out, (u32)content->tid);
    pack_u64(out, content->time);
    pack_u64(out, content->period);
    pack_record_end(out, start, NULL);
}

Sample switch_note_read(const Record *note)
{
    Cursor body = record_body(note);
    Sample content = {.cpu = -1};
    content.pid = (i32)cursor_u32(&body);
    content.tid = (i32)cursor_u32(&body);
    content.time = cursor_u64(&body);
    content.period = cursor_u64(&body);
    return content;
}

static ThreadChangeKind kind_of_switch(const Record *record)
{
    if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
        return CHANGE_RUNNING;
    return record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? CHANGE_PREEMPTED : CHANGE_ASLEEP;
}

bool switch_records_handle(WaitTracker *waits, const Record *record, const Event *event,
                           bool is_off_cpu_event)
{
    Sample sample;
    TaskRecord task;
    sample_decode_trailer(record, event, &sample);
    switch (record->type) {
    case NOTE_OF_PAUSE:
        sample = switch_note_read(record);
        wait_tracker_add(waits, CHANGE_PAUSE, &sample);
        return true;
    case NOTE_OF_ROUND:
        wait_tracker_begin_round(waits, switch_note_read(record).time);
        return true;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        if (is_off_cpu_event)
            wait_tracker_add(waits, kind_of_switch(record), &sample);
        return is_off_cpu_event;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        if (!record_decode_task(record, &task))
            return false;
        sample.pid = task.pid;
        sample.tid = task.tid;
        if (record->type == PERF_RECORD_FORK)
            wait_tracker_add(waits, CHANGE_BORN, &sample);
        else
            wait_tracker_add_exit(waits, &sample, task.parent_pid);
        if (record->type == PERF_RECORD_FORK && task.parent_pid == KTHREADD &&
            host_pids_are_global())
            wait_tracker_add(waits, CHANGE_IGNORED, &sample);
        return false;
    case PERF_RECORD_COMM:
        if (record_is_exec(record))
            wait_tracker_add(waits, CHANGE_EXECUTED, &sample);
        return false;
    default:
        return false;
    }
}
