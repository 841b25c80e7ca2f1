/* What probes are put in, and how the kernel is told of a place there. */
#pragma once

#include "probe/definition.h"
#include "symbols/program/fetch_arg.h"
#include "symbols/program/statements.h"

typedef struct {
    const char *file; /* a path, or the name of a program or library; NULL for the kernel */
    const char *module, *vmlinux;
    u64 namespace_pid; /* of the process whose view of the files counts */
    bool skips_inlined, is_offline;
    Debuginfod *debuginfod;
} ProbeTargetOptions;

typedef struct {
    Program *program;
    ProbeKind kind;
    const char *name; /* for messages */
    char *group;      /* for events that are given none */
    char *path;       /* as the kernel can take it */
    int fd;
} ProbeTarget;

ProbeTarget *probe_target_open(const ProbeTargetOptions *options, GError **error);
void probe_target_free(ProbeTarget *target);

/* Tries the current folder, the PATH, and the folders of libraries. NULL if it is in none. */
char *probe_file_find(const char *typed);

/* `function` matters only if it has just a symbol. NULL if no code is there at run time. */
char *probe_target_place(const ProbeTarget *target, const FunctionCopy *function, u64 address);
/* The start of a fetch from a fixed address, for a probe at `site`. */
void probe_target_write_address(const ProbeTarget *target, const CodeSite *site, u64 address,
                                GString *out);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProbeTarget, probe_target_free)
