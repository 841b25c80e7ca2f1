#include "commands/script/text/line_history.h"

#include "base/text.h"
#include "commands/script/sample_facts.h"
#include "commands/script/text/group_counts.h"
#include "profile/annotation/source_file.h"

typedef struct {
    u64 machine_pid, vcpu;
} GuestCpu;

struct LineHistory {
    InternTable *guest_cpus; /* by sample id */
    InternTable *last_lines; /* Scope, by tid */
    GHashTable *sources;     /* SourceFile, by path */
    SourceSearch search;
    GroupCounts *counts;
    Arena arena;
};

LineHistory *line_history_new(const Session *session)
{
    LineHistory *history = g_new(LineHistory, 1);
    const NamingOptions *naming = &session->options.naming;
    *history = (LineHistory){.guest_cpus = intern_table_new(sizeof(GuestCpu)),
                             .last_lines = intern_table_new(sizeof(Scope)),
                             .sources = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
                                                              (GDestroyNotify)source_file_free),
                             .search = {.symfs = naming->symfs, .shows_private = naming->force},
                             .counts = group_counts_new()};
    return history;
}

void line_history_free(LineHistory *history)
{
    intern_table_free(history->guest_cpus);
    intern_table_free(history->last_lines);
    g_hash_table_unref(history->sources);
    group_counts_free(history->counts);
    arena_clear(&history->arena);
    g_free(history);
}

/* After its entries, an ID_INDEX record may have a GuestCpu for each. */
static void read_guest_cpus(const LineHistory *history, Cursor body)
{
    enum { ENTRY_WORDS = 4, GUEST_WORDS = 2 };
    const u64 count = cursor_u64(&body);
    const Words entries = cursor_words(&body, count, ENTRY_WORDS);
    const Words guests = cursor_words(&body, count, GUEST_WORDS);
    for (size_t i = 0; !body.overrun && i < count; i++) {
        const u64 id = words_at(entries, i * ENTRY_WORDS);
        *(GuestCpu *)intern(history->guest_cpus, &id, sizeof id) =
            (GuestCpu){.machine_pid = words_at(guests, i * GUEST_WORDS),
                       .vcpu = words_at(guests, i * GUEST_WORDS + 1)};
    }
}

void line_history_follow(LineHistory *history, const Worker *worker)
{
    const Record *record = &worker->current->record;
    if (record->type == RECORD_ID_INDEX)
        read_guest_cpus(history, record_body(record));
    else if (record->type == PERF_RECORD_SAMPLE)
        group_counts_follow(history->counts, worker);
}

void guest_text_write(const LineHistory *history, Worker *worker, ScriptParts shown)
{
    const GuestCpu *guest = intern_find(history->guest_cpus, &worker->sample.id, sizeof(u64));
    if (guest && guest->machine_pid && shown & SHOW_MACHINE_PID)
        g_string_append_printf(&worker->out, "VM:%5d ", (int)guest->machine_pid);
    if (guest && guest->machine_pid && shown & SHOW_VCPU)
        g_string_append_printf(&worker->out, "VCPU:%03d ", (int)guest->vcpu);
}

static const SourceFile *source_of(LineHistory *history, const char *path)
{
    SourceFile *file = g_hash_table_lookup(history->sources, path);
    if (!file) {
        file = source_file_open(arena_strdup(&history->arena, path), &history->search);
        g_hash_table_insert(history->sources, (void *)file->path, file);
    }
    return file;
}

void source_line_write(LineHistory *history, Worker *worker)
{
    const Scope *now = worker_sample_location(worker)->scopes;
    Scope *last = intern(history->last_lines, &worker->sample.tid, sizeof(i32));
    if (!now->file || (last->line == now->line && g_strcmp0(last->file, now->file) == 0))
        return;
    *last = *now;
    GString *out = &worker->out;
    const size_t start = out->len;
    g_string_append_printf(out, "|%-8u ", now->line);
    if (source_file_write_line(source_of(history, now->file), now->line, out))
        text_char(out, '\n');
    else
        g_string_truncate(out, start);
}

void group_metric_write(const LineHistory *history, Worker *worker)
{
    group_counts_write_metric(history->counts, worker->event, &worker->out);
}
