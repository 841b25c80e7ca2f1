/* What the commands that read a recording have in common. */
#pragma once

#include "cli/command.h"
#include "profile/histogram.h"

typedef struct {
    SessionOptions session;
    FilterOptions filter;
    bool inlines, full_source_path, nanoseconds;
    bool shows_header, shows_only_header, shows_topology, dumps, is_quiet;
    bool fetches; /* from debuginfod */
    bool is_live; /* so there is no progress to show */
} InputSettings;

#define INPUT_DEFAULTS                                                    \
    {                                                                     \
        .session.naming.demangle = true, .inlines = true, .fetches = true \
    }

/* -D and --stats take every record as it is, so options that choose or arrange are refused. */
#define RAW_VIEW_OPTIONS                                                               \
    "input force header show-info stdio quiet inline demangle symfs kallsyms vmlinux " \
    "ignore-vmlinux"

/* -f; and that with -i. */
extern const Option force_options[], file_options[];
/* Where to find binaries and the kernel's symbols. */
extern const Option search_options[];
/* Which samples to take, but for --dsos, whose letter varies. */
extern const Option filter_options[];
/* --time, for the commands that read tracepoints. */
extern const Option event_time_options[];
/* How to show frames. */
extern const Option naming_options[];
/* How to estimate data addresses. */
extern const Option estimate_options[];
/* For the commands that write a file to be shared. */
extern const Option shared_file_options[];
/* What report and script share: the file, filter, naming and search options, and the header's. */
extern const Option analysis_options[];

/* The recording that -i names; else standard input, if that is a pipe; else perf.data. */
const char *input_path(const char *given);
/* Takes on what `kvm` asks for, as opening does. */
void input_take_sides(const Invocation *invocation, InputSettings *settings);
Session *input_open(Invocation *invocation, InputSettings *settings, GError **error);

/* Shows the header and the dump, if they are asked for. False if nothing else is to be shown. */
bool input_show_preamble(Invocation *invocation, const InputSettings *settings, Session *session);

/* False, with the reason, if there is nothing to show. */
bool input_has_samples(const Session *session, const Histogram *histogram, GError **error);
/* Always fails. */
bool input_lacks_samples(const Session *session, GError **error);

/* False if the recording has been written over, so that nothing made from it is to be kept. */
bool input_is_unchanged(const Session *session, GError **error);

/* Ends the output, then gives the warnings. Damage fails the command. */
bool input_finish(Invocation *invocation, const InputSettings *settings, const Session *session);
