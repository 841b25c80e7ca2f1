/* Copies a recording in time order, adding what other readers need to name its code. */
#pragma once

#include "base/file/output_file.h"
#include "engine/session.h"
#include "perfdata/io/writer.h"

typedef struct {
    bool adds_build_ids, adds_all_build_ids;
    const char *jit_folder; /* where to put ELF files of JIT code; NULL for none */
    OutputFlags jit_flags;
} InjectionOptions;

/* The session must have one worker. */
bool injection_write(Session *session, const InjectionOptions *options, int fd, RecordingForm form,
                     GError **error);
