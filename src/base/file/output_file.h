/* The one way to write an output file. The file gets its name only when it is published, so a
 * failure leaves an earlier file intact, and it replaces only a file of its own kind. */
#pragma once

#include "base/file/output_target.h"

#include <sys/stat.h>

/* A zeroed OutputFile may be passed to output_file_clear. */
typedef struct {
    char *path; /* with links followed */
    int fd;
    bool is_regular; /* and not, say, /dev/null */
    bool is_published;

    const OutputKind *kind;
    OutputFlags flags;
    enum {
        PUBLISH_NOTHING,  /* `fd` is a device, a FIFO, or a descriptor that perch was given */
        PUBLISH_IN_PLACE, /* `fd` is the file that was there */
        PUBLISH_LINK,     /* `fd` has no name, and can be given one */
        PUBLISH_RENAME,   /* `fd` is `temporary` */
        PUBLISH_COPY,     /* `fd` has no name, and is copied to `target`, or else to a new file */
    } method;
    char *temporary;
    int target;
    struct stat found; /* the file that was at `path` on opening; zeros if none */
} OutputFile;

/* Refuses a file of another kind, and a link or FIFO that another user may have left there. */
bool output_file_open(OutputFile *file, const char *path, const OutputKind *kind, OutputFlags flags,
                      GError **error);
/* Writes to a duplicate of `fd`. `name` is for messages. */
bool output_file_adopt(OutputFile *file, int fd, const char *name, GError **error);
/* Gives the file its name; a second call does nothing. If another program has written to the
 * earlier file since opening, an OUTPUT_GROWS output is appended to it, and any other fails. */
bool output_file_publish(OutputFile *file, GError **error);
/* Publishes a copy of a file that was removed after it was published. */
bool output_file_restore(OutputFile *file, GError **error);
/* Removes the file if it was never published. */
void output_file_clear(OutputFile *file);

/* Unlinks a file, and lets another thread wait while its blocks are freed. That can take long
 * enough for a ring buffer to overflow. */
void output_file_remove(const char *path);

/* Opens, writes and publishes. */
bool output_file_write(const char *path, const OutputKind *kind, OutputFlags flags, Bytes content,
                       GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OutputFile, output_file_clear)
