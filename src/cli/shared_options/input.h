/* What the commands that read a recording have in common. */
#pragma once

#include "cli/command.h"
#include "profile/histogram.h"

typedef struct {
    SessionOptions session;
    FilterOptions filter;
    bool inlines, full_source_path, nanoseconds;
    bool shows_header, shows_only_header, shows_topology, dumps;
    bool fetches; /* from debuginfod */
    bool is_live; /* so there is no progress to show */
} InputSettings;

#define INPUT_DEFAULTS                                                    \
    {                                                                     \
        .session.naming.demangle = true, .inlines = true, .fetches = true \
    }

/* -D and --stats show every record as it is, so they allow only these options. */
#define RAW_VIEW_OPTIONS                                                         \
    "input force header show-info stdio inline demangle symfs kallsyms vmlinux " \
    "ignore-vmlinux demangle-kernel disable-order"

/* force_options has -f, and file_options adds -i. */
extern const Option force_options[], file_options[];
/* Where to find binaries and the kernel's symbols. */
extern const Option search_options[];
/* -m, for the commands in which perf's does not mean --mmap-pages. */
extern const Option modules_options[];
/* Its settings are a GuestNaming. */
extern const Option guest_naming_options[];
/* --switch-on and --switch-off. */
extern const Option event_switch_options[];
/* The sample filters, except --dsos, whose letter differs between commands. */
extern const Option filter_options[];
/* --time, for the commands that read tracepoints. */
extern const Option event_time_options[];
/* How to show frames. It includes the other two. */
extern const Option naming_options[], demangle_options[], stitch_options[];
/* How to estimate data addresses. */
extern const Option estimate_options[];
/* For the commands that write a file to be shared. */
extern const Option shared_file_options[];
/* What to make of a hardware trace. The command sets `usual_itrace`. */
extern const Option itrace_options[];
OptionParser option_symfs;  /* NamingOptions */
OptionParser option_itrace; /* const char * */
/* What report and script share: the file, filter, naming and search options, and the header's. */
extern const Option analysis_options[];

/* The recording that -i names; else standard input, if that is a pipe; else perf.data. */
const char *input_path(const char *given);
/* Applies `kvm`'s choice of host or guest. input_open calls it. */
void input_apply_guest_options(const Invocation *invocation, InputSettings *settings);
Session *input_open(Invocation *invocation, InputSettings *settings, GError **error);

/* Shows the header and the dump, if they are asked for. False if nothing else is to be shown. */
bool input_show_preamble(Invocation *invocation, const InputSettings *settings, Session *session);

/* Fails if the histogram is empty. */
bool input_has_samples(const Session *session, const Histogram *histogram, GError **error);
/* Sets the error that there are no samples. Returns false. */
bool input_fail_without_samples(const Session *session, GError **error);

/* Fails if the recording was overwritten while it was being read. */
bool input_is_unchanged(const Session *session, GError **error);

/* Closes the output, then prints the warnings. A damaged recording sets a failing exit status. */
bool input_finish(Invocation *invocation, const Session *session);
