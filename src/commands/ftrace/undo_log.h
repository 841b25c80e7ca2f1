/* How to put tracefs back as it was. A detached process does that if perch is killed. */
#pragma once

#include "base/error.h"

typedef struct {
    int tracefs;  /* not owned */
    int entries;  /* a memory file, which that process shares */
    int lifeline; /* see cleanup_process_start */
} UndoLog;

/* The process keeps `lock` open until it has finished. Close the log even if this fails. */
bool undo_log_open(UndoLog *log, int tracefs, int lock, GError **error);
/* Undoes everything, the last change first. False, with errno, if something could not be undone. */
bool undo_log_close(UndoLog *log);

/* Call these before making the change. Paths are from the root of tracefs. */
bool undo_log_add_file(const UndoLog *log, const char *path, const char *old_content);
bool undo_log_add_folder(const UndoLog *log, const char *path);
