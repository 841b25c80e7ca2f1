#include "base/text.h"
#include "engine/driver.h"
#include "libperch/failure.h"
#include "libperch/record.h"

struct perch_recording {
    char *path;
    Session *session;
    SampleIterator *iterator; /* NULL after the last sample */
    CurrentRecord current;
    GArray *event_names; /* by event; a pipe may rename one */
    char *damage;
};

perch_recording *perch_recording_open(const char *path, unsigned flags, char **error)
{
    GError *cause = NULL;
    g_autofree char *own_path = g_strdup(path);
    const SessionOptions options = {
        .path = own_path,
        .naming = {.demangle = true, .force = flags & PERCH_FORCE, .wants_jit_inlines = true},
        .threads = 1,
        .usual_itrace = PROFILE_ITRACE,
        .skips_print_formats = true};
    Session *session =
        flags & ~(PERCH_FORCE | PERCH_LINES)
            ? fail_null(&cause, ERROR_UNSUPPORTED,
                        "this version of libperch does not know the flags 0x%x", flags)
            : session_open(&options, &cause);
    if (!session)
        return failure_to_caller(cause, error);
    catalog_set_detail(session->catalog,
                       DETAIL_SYMBOLS | DETAIL_INLINES | (flags & PERCH_LINES ? DETAIL_LINES : 0));
    perch_recording *recording = g_new(perch_recording, 1);
    *recording = (perch_recording){
        .path = g_steal_pointer(&own_path),
        .session = session,
        .iterator = sample_iterator_new(session),
        .current = {.frames = frames_new(session->catalog, flags & PERCH_LINES),
                    .fields = ARRAY_OF(perch_field)},
        .event_names = ARRAY_OF(const char *),
    };
    return recording;
}

static void finish(perch_recording *recording)
{
    g_clear_pointer(&recording->iterator, sample_iterator_free);
    g_autoptr(GPtrArray) damage = session_damage(recording->session);
    g_ptr_array_add(damage, NULL);
    g_autofree char *all = g_strjoinv("; ", (char **)damage->pdata);
    recording->damage = *all ? text_dup_printable(all) : NULL;
}

const perch_record *perch_recording_next(perch_recording *recording)
{
    Worker *worker = recording->iterator ? sample_iterator_next(recording->iterator) : NULL;
    if (!worker) {
        if (recording->iterator)
            finish(recording);
        return NULL;
    }
    const Event *event = worker->event;
    const char **name = ARRAY_SLOT(const char *, recording->event_names, event->index);
    *name = *name ?: g_intern_string(event->name);
    CurrentRecord *current = &recording->current;
    current_record_set(
        current, &worker->current->record, &worker->sample, &worker->current->event->attr, *name,
        event == worker->current->event ? session_tracepoint(recording->session, event->index)
                                        : NULL);
    current->worker = worker;
    current->public.comm = worker->stacks.thread.comm;
    return &current->public;
}

uint64_t perch_recording_lost(const perch_recording *recording)
{
    return record_stats_lost(&recording->session->stats);
}

const char *perch_recording_damage(const perch_recording *recording)
{
    return recording->damage;
}

void perch_recording_close(perch_recording *recording)
{
    if (!recording)
        return;
    g_clear_pointer(&recording->iterator, sample_iterator_free);
    frames_free(recording->current.frames);
    g_array_unref(recording->current.fields);
    g_array_unref(recording->event_names);
    session_free(recording->session);
    g_free(recording->damage);
    g_free(recording->path);
    g_free(recording);
}
