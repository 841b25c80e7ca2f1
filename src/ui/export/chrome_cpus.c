#include "ui/export/chrome_cpus.h"

#include "profile/sched/cpu_history.h"
#include "ui/export/chrome_event.h"
#include "ui/json_text.h"
#include "ui/recording/task_text.h"

/* The CPUs are shown as threads of a process whose id is above the kernel's highest. */
enum { CPUS_PID = 1 << 23 };

typedef struct {
    GString *out;
    GPtrArray *names; /* as JSON, by task */
    u64 arrows;
} Writer;

static void begin_event(GString *out, char phase, u32 cpu, u64 time)
{
    chrome_event_begin(out, phase, CPUS_PID, CPUS_PID + cpu);
    json_text_time(out, time, US_DECIMALS);
}

static void write_name(GString *out, const char *kind, u32 cpu, json_t *name)
{
    begin_event(out, 'M', cpu, 0);
    json_text_members(out, json_pack("{ss s{so}}", "name", kind, "args", "name", name));
    text_char(out, '}');
}

static const char *name_of(Writer *writer, const Task *task)
{
    g_ptr_array_set_size(writer->names, (int)MAX(writer->names->len, task->number + 1));
    char **name = (char **)&writer->names->pdata[task->number];
    if (!*name) {
        g_autoptr(GString) text = g_string_new(NULL);
        GString *json = g_string_new(NULL);
        task_write(task, text);
        json_text_value(json, json_string(text->str));
        *name = g_string_free(json, false);
    }
    return *name;
}

static void write_slice(Writer *writer, const Stay *slice)
{
    GString *out = writer->out;
    begin_event(out, 'X', slice->cpu, slice->start);
    text_add(out, ",\"dur\":");
    json_text_time(out, slice->end - slice->start, US_DECIMALS);
    text_add(out, ",\"name\":");
    text_add(out, name_of(writer, slice->task));
    text_add(out, ",\"args\":{\"tid\":");
    text_signed(out, slice->task->tid, 0);
    if (*slice->leaves_as.letters)
        g_string_append_printf(out, ",\"end_state\":\"%s\"", slice->leaves_as.letters);
    if (slice->delay != UNKNOWN_LENGTH) {
        text_add(out, ",\"delay_ns\":");
        text_unsigned(out, slice->delay, 0);
    }
    if (slice->waking.time) {
        text_add(out, ",\"woken_by\":");
        text_add(out,
                 slice->waking.task ? name_of(writer, slice->waking.task) : "\"an interrupt\"");
    }
    text_add(out, "}}");
}

static void write_arrow_end(Writer *writer, char phase, u32 cpu, u64 time)
{
    begin_event(writer->out, phase, cpu, time);
    text_add(writer->out, ",\"name\":\"wakes\",\"cat\":\"sched\",\"bp\":\"e\",\"id\":");
    text_unsigned(writer->out, writer->arrows, 0);
    text_char(writer->out, '}');
}

u64 chrome_cpus_write(const GArray *slices, GString *out, Terminal *terminal)
{
    g_autoptr(GPtrArray) names = POINTERS_FREED_BY(g_free);
    g_autoptr(GArray) latest = ARRAY_OF(const Stay *); /* by task */
    g_autoptr(GArray) is_named = ARRAY_OF(bool);
    Writer writer = {out, names};
    u64 size = 0;
    write_name(out, "process_name", 0, json_string("CPUs"));
    FOR_EACH(Stay, slice, slices) {
        const size_t start = out->len;
        if (!*ARRAY_SLOT(bool, is_named, slice->cpu))
            write_name(out, "thread_name", slice->cpu, json_sprintf("CPU %u", slice->cpu));
        *ARRAY_SLOT(bool, is_named, slice->cpu) = true;
        write_slice(&writer, slice);
        /* An arrow must start in a slice. */
        const Stay *waker = slice->waking.task
                                ? *ARRAY_SLOT(const Stay *, latest, slice->waking.task->number)
                                : NULL;
        *ARRAY_SLOT(const Stay *, latest, slice->task->number) = slice;
        if (waker) {
            writer.arrows++;
            write_arrow_end(&writer, 's', slice->waking.cpu, slice->waking.time);
            write_arrow_end(&writer, 'f', slice->cpu, slice->start + (slice->end > slice->start));
        }
        size += out->len - start;
        terminal_write_if_full(terminal, out);
    }
    return size;
}
