/* The program or kernel that probes go in, and the kernel's syntax for a place there. */
#pragma once

#include "probe/definition.h"
#include "symbols/program/fetch_arg.h"
#include "symbols/program/statements.h"

typedef struct {
    const char *file;       /* a path, or the name of a program or library; NULL for the kernel */
    const char *module;     /* the name of one that is loaded, or a path */
    NamingOptions naming;   /* only its vmlinux, symfs and debuginfod */
    const GPtrArray *specs; /* all that will be looked for; NULL if that is not known */
    u64 namespace_pid;      /* find the file in this process's mount namespace */
    bool skips_inlined, is_offline;
    bool prefers_symbols; /* for places in the kernel, which are otherwise offsets from its start */
} ProbeTargetOptions;

typedef struct {
    Program *program;
    ProbeKind kind;
    const char *name; /* for messages */
    char *group;      /* for events that are given none */
    char *path;       /* in a form that the kernel accepts */
    int fd;
    bool is_running_kernel, prefers_symbols;
} ProbeTarget;

ProbeTarget *probe_target_open(const ProbeTargetOptions *options, GError **error);
void probe_target_free(ProbeTarget *target);

/* Searches the current folder, the PATH and the library folders. NULL if the file is in none. */
char *probe_file_find(const char *typed);

/* `function` is used only if it is known from kallsyms. NULL if no code is there at run time. */
char *probe_target_place(const ProbeTarget *target, const FunctionCopy *function, u64 address);
/* Appends the start of a fetch from a fixed address, for a probe at `site` or at the return from
 * there. False if the running kernel cannot be trusted with it. */
bool probe_target_write_address(const ProbeTarget *target, const CodeSite *site, bool is_return,
                                u64 address, GString *out);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProbeTarget, probe_target_free)
