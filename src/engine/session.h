/* A recording or a live source, opened for analysis, with all the state that is built from it. */
#pragma once

#include "base/os/thread_pool.h"
#include "engine/event_switch.h"
#include "events/record_stats.h"
#include "events/tracepoint/tracepoint.h"
#include "hwtrace/hwtrace.h"
#include "perfdata/io/reader.h"
#include "process/model.h"

enum { MOST_THREADS = 256 };

/* What makes a profile of an instruction trace. */
#define PROFILE_ITRACE "igxe"

typedef struct {
    const char *path;
    NamingOptions naming;
    unsigned threads; /* 0: as many as there are CPUs */
    u64 max_stack;    /* 0: no limit */
    /* As --itrace spells them: the user's, and the command's. Without the second, an instruction
     * trace is not decoded. */
    const char *itrace, *usual_itrace;
    EventSwitchOptions event_switch;
    bool skips_traces, guesses_previous, stitches_lbr, disables_order;
    bool shows_arguments;     /* include command arguments in files that are made to be shared */
    bool is_own;              /* this process is writing the recording, and must not fork */
    bool skips_print_formats; /* tracepoints then print as plain fields */
    ProgressFunction *progress;
    void *progress_context;
    MessageFunction *notify; /* reports fetches from debuginfod; NULL turns fetching off */
} SessionOptions;

typedef struct {
    SessionOptions options;
    PerfArchive *archive; /* NULL unless the recording is in an archive */
    Reader *reader;       /* NULL for a live source */
    const Header *header;
    const char *machine; /* as uname names it */
    Catalog *catalog;
    Model *model;
    TraceFormats *formats;
    GPtrArray *tracepoints; /* by event; NULL for other kinds, or if the format is missing */
    HardwareTrace *trace;   /* NULL unless an instruction trace is decoded */
    char *why_undecoded;    /* if one was to be, and cannot be; else NULL */
    RecordStats stats;
    Pool *pool;
} Session;

Session *session_open(const SessionOptions *options, GError **error);
/* For a live source. The caller keeps ownership of the header, the catalog and the model. */
Session *session_new_live(const SessionOptions *options, const Header *header, Catalog *catalog,
                          Model *model);
/* Fails if the options ask for what the events do not give. session_open calls it. */
bool session_check_events(const Session *session, GError **error);
void session_free(Session *session);

/* Applies what a pipe has added to its header. No worker may be running. */
void session_update_header(Session *session);

static inline void session_progress(const Session *session, const char *task, double done)
{
    if (session->options.progress)
        session->options.progress(session->options.progress_context, task, done);
}

/* The damage found in the recording so far, as sentences. */
GPtrArray *session_damage(const Session *session);

/* A Throttled for each event that has been throttled so far. */
GArray *session_throttled(const Session *session);

/* Says why `option` has no instruction trace to work on. Returns false. */
bool session_fail_without_trace(const Session *session, const char *option, GError **error);
bool session_has_tracepoint(const Session *session, const char *name);

static inline const Tracepoint *session_tracepoint(const Session *session, u32 event)
{
    return session->tracepoints->pdata[event];
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_free)
