#include "record/destination.h"

#include "base/file/file.h"

static const OutputKind recording = {
    .name = "a recording", .start = "PERFILE2|2ELIFREP|PERFFILE", .keeps_old = true};

bool destination_create(Destination *destination, const char *path, OutputFlags flags,
                        GError **error)
{
    OutputFile *file = &destination->file;
    const bool is_standard = str_equal(path, "-");
    if (is_standard ? !output_file_adopt(file, STDOUT_FILENO, "standard output", error)
                    : !output_file_open(file, path, &recording, flags, error))
        return false;
    destination->form = is_standard || file_is_pipe(file->fd) ? FORM_PIPE : FORM_FILE;
    return !is_standard || !isatty(file->fd) ||
           fail(error, ERROR_INVALID,
                "a recording is not for a terminal (pipe it into 'perch report', or give -o "
                "a file)");
}
