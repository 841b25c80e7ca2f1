/* Fetches files from the servers in $DEBUGINFOD_URLS, within one time limit for all requests. */
#pragma once

#include "base/build_id.h"
#include "base/error.h"

typedef struct Debuginfod Debuginfod;

typedef enum { FETCH_BINARY, FETCH_DEBUG_FILE } FetchKind;

/* NULL if no server is named. */
Debuginfod *debuginfod_client_new(MessageFunction *notify, ProgressFunction *progress,
                                  void *progress_context);
void debuginfod_client_free(Debuginfod *debuginfod);

/* Returns the path of a local copy, or NULL. `name` is for messages. Any thread may ask. */
char *debuginfod_client_get(Debuginfod *debuginfod, FetchKind kind, const BuildId *id,
                            const char *name);
