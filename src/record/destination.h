/* The file, folder or pipe that a recording goes to. */
#pragma once

#include "base/file/output_file.h"
#include "perfdata/io/writer.h"

/* A zeroed one may be cleared. */
typedef struct {
    OutputFile file;
    RecordingForm form;
    /* If the recording or an earlier one is a folder, `file` is made in a hidden folder. */
    char *staging; /* that folder, until it is published; or NULL */
    char *path;    /* set only with it: where the recording is to be */
    bool is_folder;
} Destination;

/* "-" is standard output. Publishing the file keeps an earlier recording as NAME.old. */
bool destination_create(Destination *destination, const char *path, OutputFlags flags,
                        GError **error);

/* The same, but it may be a folder, or replace one. It is then published and cleared only by the
 * two functions below, and until that more files may be added to `staging`. */
bool destination_create_any(Destination *destination, const char *path, OutputFlags flags,
                            bool is_folder, GError **error);
bool destination_publish(Destination *destination, GError **error);
void destination_clear(Destination *destination);

/* Of the file or the folder, with links followed. */
static inline const char *destination_path(const Destination *destination)
{
    return destination->path ?: destination->file.path;
}
