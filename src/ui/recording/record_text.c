#include "ui/recording/record_text.h"

#include "base/text.h"

#include <sys/mman.h>

static void write_mapping(const Record *record, bool is_brief, GString *out)
{
    MmapRecord mmap;
    record_decode_mmap(record, &mmap);
    g_string_append_printf(out, " %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64, mmap.pid,
                           mmap.tid, mmap.start, mmap.size, mmap.file_offset);
    if (is_brief) {
        text_add(out, mmap.protection & PROT_EXEC ? "]: x " : "]: r ");
    } else {
        if (mmap.build_id.size)
            g_string_append_printf(out, " <%s>", build_id_text(&mmap.build_id).hex);
        else
            g_string_append_printf(out, " %02x:%02x %" PRIu64 " %" PRIu64, mmap.major, mmap.minor,
                                   mmap.inode, mmap.generation);
        g_string_append_printf(out, "]: %c%c%c%c ", mmap.protection & PROT_READ ? 'r' : '-',
                               mmap.protection & PROT_WRITE ? 'w' : '-',
                               mmap.protection & PROT_EXEC ? 'x' : '-',
                               mmap.flags & MAP_SHARED ? 's' : 'p');
    }
    text_untrusted(out, mmap.path);
}

static void write_mmap(const Record *record, GString *out)
{
    write_mapping(record, record->type == PERF_RECORD_MMAP, out);
}

static void write_comm(const Record *record, GString *out)
{
    CommRecord comm;
    record_decode_comm(record, &comm);
    text_add(out, record->misc & PERF_RECORD_MISC_COMM_EXEC ? " exec: " : ": ");
    text_untrusted(out, comm.name);
    g_string_append_printf(out, ":%d/%d", comm.pid, comm.tid);
}

static void write_task(const Record *record, GString *out)
{
    TaskRecord task;
    record_decode_task(record, &task);
    g_string_append_printf(out, "(%d:%d):(%d:%d)", task.pid, task.tid, task.parent_pid,
                           task.parent_tid);
}

static void write_switch(const Record *record, GString *out)
{
    bool is_out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
    text_add(out, !is_out                                              ? " IN         "
                  : record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? " OUT preempt"
                                                                       : " OUT        ");
    if (record->type == PERF_RECORD_SWITCH_CPU_WIDE) {
        Cursor body = record_body(record);
        i32 pid = (i32)cursor_u32(&body), tid = (i32)cursor_u32(&body);
        g_string_append_printf(out, "  %s pid/tid: %5d/%-5d", is_out ? "next" : "prev", pid, tid);
    }
}

static void write_namespaces(const Record *record, GString *out)
{
    static const char *const names[] = {"net", "uts", "ipc", "pid", "user", "mnt", "cgroup"};
    Cursor body = record_body(record);
    i32 pid = (i32)cursor_u32(&body), tid = (i32)cursor_u32(&body);
    Words links = cursor_words(&body, cursor_u64(&body), 2);
    g_string_append_printf(out, " %d/%d - nr_namespaces: %u\n\t\t[", pid, tid, links.count / 2);
    for (size_t i = 0; i < links.count / 2; i++) {
        text_add(out, !i ? "" : i % 4 ? ", " : ", \n\t\t ");
        g_string_append_printf(out, "%zu/%s: %" PRIu64 "/%#" PRIx64, i,
                               i < G_N_ELEMENTS(names) ? names[i] : "UNKNOWN",
                               words_at(links, 2 * i), words_at(links, 2 * i + 1));
    }
    text_char(out, ']');
}

static void write_lost(const Record *record, GString *out)
{
    LostRecord lost;
    record_decode_lost(record, &lost);
    g_string_append_printf(out, " lost %" PRIu64, lost.count);
}

static void write_ksymbol(const Record *record, GString *out)
{
    KsymbolRecord code;
    record_decode_ksymbol(record, &code);
    g_string_append_printf(out, " addr %" PRIx64 " len %u type %u flags 0x%x name ", code.start,
                           code.size, code.type, code.flags);
    text_untrusted(out, code.name);
}

static void write_bpf_event(const Record *record, GString *out)
{
    Cursor body = record_body(record);
    unsigned type = cursor_u16(&body), flags = cursor_u16(&body);
    g_string_append_printf(out, " type %u, flags %u, id %u", type, flags, cursor_u32(&body));
}

static void write_cgroup(const Record *record, GString *out)
{
    Cursor body = record_body(record);
    g_string_append_printf(out, " cgroup: %" PRIu64 " ", cursor_u64(&body));
    text_untrusted(out, cursor_string(&body));
}

static void write_text_poke(const Record *record, GString *out)
{
    Cursor body = record_body(record);
    u64 address = cursor_u64(&body);
    unsigned old_size = cursor_u16(&body);
    g_string_append_printf(out, " %" PRIx64 " old len %u new len %u", address, old_size,
                           cursor_u16(&body));
}

static void write_aux(const Record *record, GString *out)
{
    Cursor body = record_body(record);
    u64 offset = cursor_u64(&body), size = cursor_u64(&body);
    g_string_append_printf(out, " offset: %#" PRIx64 " size: %#" PRIx64 " flags: %#" PRIx64, offset,
                           size, cursor_u64(&body));
}

void record_text_write(const Record *record, GString *out)
{
    static void (*const writers[RECORD_TYPE_COUNT])(const Record *, GString *) = {
        [PERF_RECORD_MMAP] = write_mmap,
        [PERF_RECORD_MMAP2] = write_mmap,
        [PERF_RECORD_COMM] = write_comm,
        [PERF_RECORD_FORK] = write_task,
        [PERF_RECORD_EXIT] = write_task,
        [PERF_RECORD_SWITCH] = write_switch,
        [PERF_RECORD_SWITCH_CPU_WIDE] = write_switch,
        [PERF_RECORD_NAMESPACES] = write_namespaces,
        [PERF_RECORD_LOST] = write_lost,
        [PERF_RECORD_LOST_SAMPLES] = write_lost,
        [PERF_RECORD_KSYMBOL] = write_ksymbol,
        [PERF_RECORD_BPF_EVENT] = write_bpf_event,
        [PERF_RECORD_CGROUP] = write_cgroup,
        [PERF_RECORD_TEXT_POKE] = write_text_poke,
        [PERF_RECORD_AUX] = write_aux,
    };
    const char *name = record_type_name(record->type);
    text_add(out, "PERF_RECORD_");
    text_add(out, name ?: "UNKNOWN");
    if (name && writers[record->type])
        writers[record->type](record, out);
    text_char(out, '\n');
}

/* llvm-profgen 14 gives up at an MMAP2 line whose pid is -1. */
void record_text_write_for_script(const Record *record, GString *out)
{
    if (record->type != PERF_RECORD_MMAP2 || record_cpu_mode(record) != PERF_RECORD_MISC_KERNEL) {
        record_text_write(record, out);
        return;
    }
    text_add(out, "PERF_RECORD_MMAP");
    write_mapping(record, true, out);
    text_char(out, '\n');
}
