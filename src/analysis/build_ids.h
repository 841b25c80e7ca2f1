/* The build ids of a recording's binaries. */
#pragma once

#include "engine/session.h"
#include "format/writer.h"

/* Returns BuildIdRecords, each once. A recording with no table of them is read to find what was
 * hit. */
GArray *build_ids_list(Session *session, bool only_hit);

/*
 * Completes a recording that `writer` has just finished: adds the build ids of what was hit and the
 * times of its first and last samples. Returns the binaries that were hit. On failure, the
 * recording is as it was.
 */
GPtrArray *build_ids_add(Session *session, Writer *writer, GError **error);
