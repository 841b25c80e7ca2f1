#include "commands/script/languages/python_records.h"

#include "perfdata/auxtrace/synthesized.h"
#include "ui/json_text.h"

static void write_task(const Record *record, u64 time, GString *out)
{
    CommRecord comm;
    TaskRecord task;
    if (record->type == PERF_RECORD_FORK && record_decode_task(record, &task))
        json_text_value(out, json_pack("[s o iii]", "fork", json_count(time), task.pid, task.tid,
                                       task.parent_pid));
    else if (record->type == PERF_RECORD_COMM && !record_is_command_line(record) &&
             record_decode_comm(record, &comm) && comm.pid == comm.tid)
        json_text_value(out, json_pack("[s o i b o]", "comm", json_count(time), comm.pid,
                                       record_is_exec(record), json_untrusted(comm.name)));
}

static void write_trace_error(const Record *record, GString *out)
{
    const TraceErrorBody error = trace_error_decode(record);
    g_autofree char *message = g_strndup(error.message, sizeof error.message);
    json_text_value(out, json_pack("[s iiiii ooo iii]", "auxtrace_error", error.type, error.code,
                                   error.cpu, error.pid, error.tid, json_count(error.ip),
                                   json_count(error.time), json_untrusted(message),
                                   record_cpu_mode(record), 0, -1));
}

void python_record_write(Worker *worker)
{
    GString *out = &worker->out;
    const Record *record = &worker->current->record;
    const Sample *at = &worker->sample;
    Cursor body = record_body(record);
    if (record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE) {
        const bool is_wide = record->type == PERF_RECORD_SWITCH_CPU_WIDE;
        const i32 pid = is_wide ? (i32)cursor_u32(&body) : -1,
                  tid = is_wide ? (i32)cursor_u32(&body) : -1;
        json_text_value(out, json_pack("[s o iiiiii bb]", "context_switch", json_count(at->time),
                                       at->cpu, at->pid, at->tid, pid, tid, -1,
                                       record->misc & PERF_RECORD_MISC_SWITCH_OUT,
                                       record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT));
    } else if (record->type == PERF_RECORD_THROTTLE || record->type == PERF_RECORD_UNTHROTTLE) {
        const u64 time = cursor_u64(&body), id = cursor_u64(&body), stream = cursor_u64(&body);
        json_text_value(out,
                        json_pack("[s ooo iii]",
                                  record->type == PERF_RECORD_THROTTLE ? "throttle" : "unthrottle",
                                  json_count(time), json_count(id), json_count(stream), at->cpu,
                                  at->pid, at->tid));
    } else if (record->type == RECORD_AUXTRACE_ERROR) {
        write_trace_error(record, out);
    } else {
        write_task(record, at->time, out);
    }
}
