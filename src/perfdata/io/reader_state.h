/* The inside of a Reader, shared by the file that opens one and the file that reads from it. */
#pragma once

#include "perfdata/io/reader.h"
#include "perfdata/io/stream.h"
#include "perfdata/spe/spe_trace.h"

#include <sys/stat.h>

/* The records of one file. A recording in directory form has several. */
typedef struct {
    char *path;
    int fd;
    u64 start, end;
    struct stat status; /* when it was opened */
    Damage change;
} Part;

struct Reader {
    Header header;
    char *path;
    GArray *parts;
    u32 part;
    bool is_seekable, is_directory, has_ended;
    bool is_finished;      /* so no recorder is adding to it */
    Stream outer, inner;   /* the file, and what its compressed records hold */
    bool is_inflating;     /* `inner` may have more to give */
    u64 compressed_offset; /* of the record that it was last fed */
    GBytes *detached;      /* the last record that had a payload */
    Allowance *allowance;
    Damage damage;

    GArray *read_ahead; /* FramedRecord: a pipe's first records, kept for the caller */
    u32 replayed;
    Record extension; /* a record that the header has yet to take in */
    GBytes *extension_payload;
    SpeTrace *spe; /* NULL unless it has such data */
};

static inline Part *current_part(const Reader *reader)
{
    return &g_array_index(reader->parts, Part, reader->part);
}

static inline void note_damage(Reader *reader, const char *what, u64 offset)
{
    if (!reader->damage.what)
        reader->damage = (Damage){
            what, reader->is_directory ? current_part(reader)->path : reader->path, offset};
}

void reader_start_part(Reader *reader, u32 index);
/* Takes in the records before the first sample, which may describe the recording, and keeps them
 * for the caller. */
void reader_read_ahead(Reader *reader);
