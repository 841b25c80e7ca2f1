/* The one way to write an output file. It takes its name only when it is published, so a failure
 * harms no earlier one, and it replaces only a file of its own kind. */
#pragma once

#include "base/error.h"

#include <sys/stat.h>

typedef struct {
    const char *name; /* as in "main.c is not a recording"; NULL if it replaces nothing */
    /* A file is of this kind if its start matches the regular expression, and the function agrees.
     * Either may be NULL. */
    const char *start;
    bool (*recognises)(const char *path);
    bool is_public; /* it tells nothing of any process, so its mode is left to the umask */
    bool keeps_old; /* the file that it replaces becomes NAME.old */
} OutputKind;

typedef enum {
    OUTPUT_CLOBBERS = 1 << 0, /* it may replace a file of any kind */
    OUTPUT_APPENDS = 1 << 1,
    /* It is published early, and written to afterwards. Unless its kind keeps the old file, nothing
     * may be written before. */
    OUTPUT_GROWS = 1 << 2,
} OutputFlags;

/* Zeroed, it can be cleared. */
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
    struct stat found; /* what had the name when it was opened; zeros if nothing */
} OutputFile;

/* Refuses a file of another kind, and a link or FIFO that another user may have left there. */
bool output_file_open(OutputFile *file, const char *path, const OutputKind *kind, OutputFlags flags,
                      GError **error);
/* Writes to a copy of a descriptor. `name` is for messages. */
bool output_file_adopt(OutputFile *file, int fd, const char *name, GError **error);
/* Gives the file its name. It does nothing the second time. If another program has written to the
 * earlier file since the opening, one that grows is added to that, and any other is refused. */
bool output_file_publish(OutputFile *file, GError **error);
/* Publishes a copy of a file that was removed after it was published. */
bool output_file_restore(OutputFile *file, GError **error);
/* Leaves nothing behind if it was never published. */
void output_file_clear(OutputFile *file);

/* Another thread waits for its blocks to be freed, which can take longer than a ring lasts. */
void output_file_remove(const char *path);

/* Opens, writes and publishes. */
bool output_file_write(const char *path, const OutputKind *kind, OutputFlags flags, Bytes content,
                       GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OutputFile, output_file_clear)
