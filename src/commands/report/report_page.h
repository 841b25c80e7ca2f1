/* report --html and --gtk. */
#pragma once

#include "cli/shared_options/input.h"
#include "profile/annotation/annotation.h"
#include "profile/false_sharing/false_sharing.h"

typedef struct {
    const char *path; /* NULL: a temporary file */
    bool opens, has_source;
    bool shows_sharing; /* even if the recording was not made for c2c */
    SharingOptions sharing;
} PageSettings;

/* The options that apply to a page. It has its own controls for the rest. */
#define PAGE_OPTIONS                                                                       \
    "html gtk clobber with-arguments with-source private-source "                          \
    "stdio input force comms pid tid symbols dsos cpu time where hide-unresolved "         \
    "itrace no-itrace switch-on switch-off show-on-off-events stitch-lbr demangle-kernel " \
    "inline demangle max-stack symfs kallsyms vmlinux ignore-vmlinux wall source prefix "  \
    "prefix-strip objdump disassembler-style mem-mode type guess-previous hybrid-merge idle"

extern const Option page_options[];

bool report_page(Invocation *invocation, Session *session, const InputSettings *input,
                 const ReportOptions *report, const AnnotationOptions *annotation,
                 const PageSettings *settings, GError **error);
