/* An export that is a folder of files. They get their names only when all are complete. */
#pragma once

#include "base/file/output_file.h"

typedef struct {
    const char *index; /* the file that makes the rest an export, and whose start tells its kind */
    const char *parts; /* what the other files' names start with */
} FolderLayout;

/* A zeroed one may be passed to export_folder_clear. */
typedef struct {
    char *path;
    const FolderLayout *layout;
    OutputFile index;
    GPtrArray *parts; /* OutputFile */
    bool is_new;      /* it is removed again, unless it is published */
} ExportFolder;

/* Makes the folder. One that exists must be empty, or hold an export of this kind. */
bool export_folder_open(ExportFolder *folder, const char *path, const FolderLayout *layout,
                        const OutputKind *kind, OutputFlags flags, GError **error);
/* The folder owns the result. */
const OutputFile *export_folder_add_part(ExportFolder *folder, const char *suffix, GError **error);
bool export_folder_write(const OutputFile *file, const GString *bytes, GError **error);
/* Also removes the parts of an earlier export. */
bool export_folder_publish(ExportFolder *folder, GError **error);
void export_folder_clear(ExportFolder *folder);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ExportFolder, export_folder_clear)
