#include "cli/result_file.h"

#include <errno.h>

bool result_file_open(ResultFile *result, Invocation *invocation, const char *path,
                      const OutputKind *kind, GError **error)
{
    const bool is_file = path && !str_equal(path, "-");
    *result = (ResultFile){.terminal = is_file ? &result->own : &invocation->terminal,
                           .invocation = invocation};
    return !is_file ||
           terminal_redirect(&result->own, path, kind, invocation_output_flags(invocation), error);
}

bool result_file_finish(ResultFile *result, GError **error)
{
    Terminal *own = &result->own;
    if (result->terminal != own)
        return true;
    if (own->write_error && own->write_error != EPIPE)
        return fail(error, error_kind(own->write_error), "cannot write %s: %s", own->file.path,
                    g_strerror(own->write_error));
    return invocation_publish(result->invocation, &own->file, error);
}

void result_file_clear(ResultFile *result)
{
    output_file_clear(&result->own.file);
}
