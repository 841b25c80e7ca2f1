/* The file that a command writes its result to. It takes its name only once it is whole. */
#pragma once

#include "cmd/command.h"

typedef struct {
    Terminal *terminal; /* to write to */
    Terminal own;
    char *path, *temporary;
    bool is_nameless; /* it has not even the temporary name yet */
} Export;

/* "-" is standard output. It refuses to replace a recording, or to send a terminal what is not
 * text. */
bool export_open(Export *export, Invocation *invocation, const char *path, bool is_binary,
                 GError **error);
bool export_finish(Export *export, GError **error);
/* Removes the file if it was never finished. */
void export_clear(Export *export);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Export, export_clear)
