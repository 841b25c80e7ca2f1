/* The file that a command writes its result to. It takes its name only once it is whole. */
#pragma once

#include "cli/command.h"
#include "ui/file_kinds.h"

typedef struct {
    Terminal *terminal; /* to write to */
    Terminal own;
    const Invocation *invocation;
} Export;

/* NULL or "-" is standard output. */
bool export_open(Export *export, Invocation *invocation, const char *path, const OutputKind *kind,
                 GError **error);
bool export_finish(Export *export, GError **error);
void export_clear(Export *export);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Export, export_clear)
