/* The file or pipe that a recording goes to. */
#pragma once

#include "base/file/output_file.h"
#include "perfdata/io/writer.h"

typedef struct {
    OutputFile file;
    RecordingForm form;
} Destination;

/* "-" is standard output. Publishing the file keeps an earlier recording as NAME.old. */
bool destination_create(Destination *destination, const char *path, OutputFlags flags,
                        GError **error);
