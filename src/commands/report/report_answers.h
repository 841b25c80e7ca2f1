/* report's views that answer one question each, and have no rows to sort: --summary,
 * --critical-path and --locks. */
#pragma once

#include "commands/report/report_settings.h"

/* The options that apply to all three. */
#define ANSWER_OPTIONS                                                         \
    "input force stdio json inline demangle max-stack symfs kallsyms vmlinux " \
    "ignore-vmlinux itrace no-itrace stitch-lbr demangle-kernel "              \
    "time wall"
#define ANSWER_FILTERS " comms pid tid symbols dsos cpu where hide-unresolved"
/* The browser's annotation options are among these, as it can open on a summary. */
#define SUMMARY_OPTIONS                                                                     \
    ANSWER_OPTIONS ANSWER_FILTERS " tui source prefix prefix-strip private-source objdump " \
                                  "disassembler-style asm-raw percent-type"

/* Each prints to the invocation's terminal. */
bool report_summary(Invocation *invocation, const ReportSettings *settings, Session *session,
                    GError **error);
bool report_critical_path(Invocation *invocation, const ReportSettings *settings, Session *session,
                          GError **error);
bool report_locks(Invocation *invocation, const ReportSettings *settings, Session *session,
                  GError **error);
