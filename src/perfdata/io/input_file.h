/* Opens the files of a recording: one, or for a directory its `data` and each `data.N`. */
#pragma once

#include "base/error.h"

#include <sys/stat.h>

/* In the directory that `perf record --kcore` makes, it holds kcore and kallsyms. */
#define KCORE_FOLDER "kcore_dir"

typedef struct {
    char *path;
    int fd;
    u64 start, end;     /* of its records */
    struct stat status; /* when it was opened */
} InputFile;

/* Each returns an array of InputFile, and closes the files when that is freed. "-" is standard
 * input. Without `force`, a file must belong to this user or to root. */
GArray *input_files_open_one(const char *path, bool force, GError **error);
/* Sets `*lacks_one` if the numbers of the data.N files have a gap. */
GArray *input_files_open_directory(const char *path, bool force, bool *lacks_one, GError **error);

/* Whether the file has shrunk or been overwritten. `*cut_at` is the size it shrank to, or 0. */
bool input_file_has_changed(const InputFile *file, bool may_grow, u64 *cut_at);
