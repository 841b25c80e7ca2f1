#include "cli/result_file.h"

#include <errno.h>

bool export_open(Export *export, Invocation *invocation, const char *path, const OutputKind *kind,
                 GError **error)
{
    const bool is_file = path && !str_equal(path, "-");
    *export = (Export){is_file ? &export->own : &invocation->terminal, .invocation = invocation};
    return !is_file ||
           terminal_redirect(&export->own, path, kind, invocation_output_flags(invocation), error);
}

bool export_finish(Export *export, GError **error)
{
    Terminal *own = &export->own;
    if (export->terminal != own)
        return true;
    if (own->write_error && own->write_error != EPIPE)
        return fail(error, "cannot write %s: %s", own->file.path, g_strerror(own->write_error));
    return invocation_publish(export->invocation, &own->file, error);
}

void export_clear(Export *export)
{
    output_file_clear(&export->own.file);
}
