/* The binary files of a CTF trace: a stream of packets for each CPU. */
#pragma once

#include "ui/export/export_folder.h"

typedef struct {
    ExportFolder *folder;
    GPtrArray *by_cpu; /* from CPU -1 on; NULL where there has been no event */
    bool has_cpus;     /* packets name their CPU */
    u64 moved;         /* events that came too late for their own time */
} CtfStreams;

typedef struct {
    u64 time;
    i32 cpu; /* below MOST_CPUS; -1 if it is not known */
    u32 id, size;
} CtfEvent;

void ctf_streams_init(CtfStreams *streams, ExportFolder *folder, bool has_cpus);
/* `fields` has the event's size. */
bool ctf_streams_add(CtfStreams *streams, const CtfEvent *event, const char *fields,
                     GError **error);
bool ctf_streams_finish(CtfStreams *streams, GError **error);
/* The layout of packets, for the metadata. */
void ctf_streams_declare(const CtfStreams *streams, GString *out);
void ctf_streams_clear(CtfStreams *streams);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CtfStreams, ctf_streams_clear)
