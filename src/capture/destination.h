/* The file or pipe that a recording goes to. */
#pragma once

#include "base/output_file.h"
#include "format/writer.h"

typedef struct {
    OutputFile file;
    RecordingForm form;
    /* The file's. */
    const char *path;
    int fd;
    bool is_regular;
} Destination;

/* "-" is standard output. Publishing the file keeps an earlier recording as NAME.old. */
bool destination_create(Destination *destination, const char *path, OutputFlags flags,
                        GError **error);

static inline bool destination_open(Destination *destination, const char *path, GError **error)
{
    return destination_create(destination, path, OUTPUT_GROWS, error);
}

static inline bool destination_commit(Destination *destination, GError **error)
{
    return output_file_publish(&destination->file, error);
}

static inline void destination_clear(Destination *destination)
{
    output_file_clear(&destination->file);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Destination, destination_clear)
