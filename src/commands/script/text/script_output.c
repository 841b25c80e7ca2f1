#include "commands/script/text/script_output.h"

#include "base/file/file.h"
#include "base/text.h"

#include <errno.h>
#include <stdio.h>

typedef struct {
    char *path;
    OutputFile file;
    GString *text;
    u64 samples;
} EventFile;

static void event_file_free(EventFile *file)
{
    g_free(file->path);
    output_file_clear(&file->file);
    g_string_free(file->text, true);
    g_free(file);
}

void script_output_init(ScriptOutput *output, const ScriptLayout *layout, const Session *session,
                        Terminal *terminal, OutputFlags flags)
{
    *output = (ScriptOutput){.layout = layout,
                             .session = session,
                             .terminal = terminal,
                             .flags = flags,
                             .text = g_string_new(NULL),
                             .files = POINTERS_FREED_BY(event_file_free),
                             .by_event = g_ptr_array_new()};
}

void script_output_clear(ScriptOutput *output)
{
    g_string_free(output->text, true);
    g_ptr_array_unref(output->files);
    g_ptr_array_unref(output->by_event);
    g_clear_error(&output->error);
}

/* An event's name comes from the recording, and must not lead to another folder. */
static char *path_for(const Session *session, const Event *event)
{
    const char *input = session->options.path;
    g_autofree char *name = g_strdelimit(text_dup_printable(event->name), "/", '_');
    return g_strdup_printf("%s.%s.dump", str_equal(input, "-") ? "perf.data" : input, name);
}

static EventFile *open_file(ScriptOutput *output, const Event *event)
{
    static const OutputKind kind = {.name = "text", .start = "[^\\x00]*\\z"};
    g_autofree char *path = path_for(output->session, event);
    FOR_EACH_POINTER(EventFile, file, output->files)
        if (str_equal(file->path, path))
            return file;
    EventFile *file = g_new(EventFile, 1);
    *file = (EventFile){.path = g_steal_pointer(&path), .text = g_string_new(NULL)};
    g_ptr_array_add(output->files, file);
    if (!output->error)
        output_file_open(&file->file, file->path, &kind, output->flags, &output->error);
    return file;
}

static EventFile *file_of(ScriptOutput *output, u32 event)
{
    const GPtrArray *events = output->session->header->events;
    if (event >= output->by_event->len)
        g_ptr_array_set_size(output->by_event, (int)event + 1);
    void **file = &output->by_event->pdata[event];
    return *file = *file ?: open_file(output, events->pdata[event]);
}

/* A synthesized record has no time, and is no origin. */
static void write_time(ScriptOutput *output, u64 time, GString *out)
{
    output->origin = output->origin ?: time;
    const bool is_earlier = time && time < output->origin;
    const size_t start = out->len;
    text_repeat(out, '-', is_earlier);
    text_time(out, is_earlier ? output->origin - time : time_between(output->origin, time), 0,
              output->layout->nanoseconds);
    text_align(out, start, TIME_WIDTH + (output->layout->nanoseconds ? 10 : 7));
    if (time && output->layout->times_from_previous)
        output->origin = time;
}

static void resolve_marks(ScriptOutput *output, const GString *text, const GArray *marks)
{
    GString *out = output->text;
    size_t done = 0;
    FOR_EACH(TextMark, mark, marks) {
        text_bytes(out, text->str + done, mark->at - done);
        done = mark->at;
        if (mark->kind == MARK_TIME) {
            write_time(output, mark->value, out);
        } else if (mark->kind == MARK_EVENT) {
            EventFile *file = file_of(output, (u32)mark->value);
            file->samples++;
            out = file->text;
        } else {
            out = output->text;
        }
    }
    text_bytes(out, text->str + done, text->len - done);
}

static bool write_files(ScriptOutput *output)
{
    FOR_EACH_POINTER(EventFile, file, output->files) {
        if (!output->error && !file_write_all(file->file.fd, file->text->str, file->text->len))
            error_set(&output->error, error_kind(errno), "cannot write %s: %s", file->path,
                      g_strerror(errno));
        g_string_truncate(file->text, 0);
    }
    return !output->error;
}

static bool write_standard_output(const ScriptOutput *output, GString *text)
{
    Terminal *terminal = output->terminal;
    if (!output->shares_stdio)
        return terminal_write(terminal, text);
    if (!terminal->write_error && fwrite(text->str, 1, text->len, stdout) < text->len)
        terminal->write_error = errno;
    g_string_truncate(text, 0);
    return !terminal->write_error && !terminal->changed_input;
}

bool script_output_write(ScriptOutput *output, GString *text, GArray *marks)
{
    if (!marks->len)
        return write_standard_output(output, text) && !output->error;
    resolve_marks(output, text, marks);
    g_string_truncate(text, 0);
    g_array_set_size(marks, 0);
    return write_files(output) && write_standard_output(output, output->text);
}

bool script_output_finish(ScriptOutput *output, MessageFunction *notify, GError **error)
{
    if (output->shares_stdio && fflush(stdout) != 0)
        output->terminal->write_error = errno;
    /* An event without samples gets its file too, or that of an earlier run would pass for it. */
    FOR_EACH_POINTER(Event, event, output->session->header->events)
        if (output->layout->splits_events && !attr_is_dummy(&event->attr))
            file_of(output, event->index);
    FOR_EACH_POINTER(EventFile, file, output->files)
        if (!output->error && !output->terminal->changed_input &&
            output_file_publish(&file->file, &output->error))
            notify("wrote %s (%" PRIu64 " sample%s)", file->path, file->samples,
                   plural(file->samples));
    if (output->error)
        g_propagate_error(error, g_steal_pointer(&output->error));
    return !*error;
}
