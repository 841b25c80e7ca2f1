/* Files from the debuginfod servers that $DEBUGINFOD_URLS names, within one time limit for all. */
#pragma once

#include "base/build_id.h"
#include "base/error.h"

typedef struct Fetcher Fetcher;

typedef enum { FETCH_BINARY, FETCH_DEBUG_FILE } FetchKind;

/* NULL if no server is named. */
Fetcher *fetcher_new(Teller *tell, ProgressFunction *progress, void *progress_context);
void fetcher_free(Fetcher *fetcher);

/* Returns the path of a local copy, or NULL. `name` is for messages. Any thread may ask. */
char *fetcher_get(Fetcher *fetcher, FetchKind kind, const BuildId *id, const char *name);
