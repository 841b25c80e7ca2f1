/* What writing and reading an archive share: libarchive, and the names of special members. */
#pragma once

#include "base/build_id.h"
#include "base/error.h"
#include "base/library.h"

#include <archive.h>
#include <archive_entry.h>

#define RECORDING_NAME "perf.data"
/* A member with a line of "HASH KEY" for each other member, as neither libarchive's zstd nor tar
 * checksums the contents. */
#define SUMS_NAME "perch.sums"

enum { TAR_PIECE_SIZE = 1 << 20 };

typedef struct {
    void *library;
    struct archive *archive;
    GString *sums; /* while writing */
} Tar;

#define CALL(tar, function, ...) FIND((tar)->library, function)((tar)->archive, ##__VA_ARGS__)

bool tar_load(Tar *tar, GError **error);
void tar_clear(Tar *tar);
/* Sets the error from libarchive's last one. Returns false. */
bool tar_fail(const Tar *tar, GError **error);

/* The last two parts of a member's path. */
const char *tar_key_of(const char *path);
BuildIdText tar_sum_of(Bytes content);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tar, tar_clear)
