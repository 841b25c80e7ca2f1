/* The file that a recording goes to. It takes its name only once the recording has started, so a
 * failed start harms no earlier one. */
#pragma once

#include "format/writer.h"

typedef struct {
    char *path;      /* with links followed */
    char *temporary; /* NULL once it has its name */
    int fd;
    bool is_regular; /* and not, say, /dev/null */
    RecordingForm form;
} Destination;

/* "-" is standard output. */
bool destination_open(Destination *destination, const char *path, GError **error);
/* Keeps an earlier file of that name as NAME.old. */
bool destination_commit(Destination *destination, GError **error);
/* Removes the file if it was never committed. */
void destination_clear(Destination *destination);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Destination, destination_clear)
