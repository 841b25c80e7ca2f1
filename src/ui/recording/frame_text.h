/* How `script` writes a frame. Each worker caches the text of the frames that it has met. */
#pragma once

#include "base/intern.h"
#include "base/lock.h"
#include "fields/place.h"
#include "fields/script_parts.h"
#include "process/stack.h"
#include "symbols/catalog.h"

typedef struct FrameTexts FrameTexts;

typedef enum {
    FRAME_AS_NAME,        /* " function+0x1f (binary)", after an address that the caller wrote */
    FRAME_AS_STACK_LINES, /* a line for it, and one for each of its inlined calls */
} FrameForm;

typedef struct {
    const Location *location;
    Bytes text;
} FrameText;

/* Holds each text once, for all the workers. */
typedef struct {
    pthread_mutex_t lock;
    InternTable *texts;
} TextStore;

void text_store_init(TextStore *store);
void text_store_clear(TextStore *store);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TextStore, text_store_clear)

/* `store` may be NULL if there is only one worker. */
FrameTexts *frame_texts_new(const Catalog *catalog, bool full_source_path, TextStore *store);
void frame_texts_free(FrameTexts *texts);

/* The text is valid until the next call. */
FrameText frame_texts_get(FrameTexts *texts, Frame frame, ScriptParts shown, FrameForm form);
/* Appends FRAME_AS_STACK_LINES for each frame. */
void frame_texts_write_stack(FrameTexts *texts, const Stack *stack, ScriptParts shown,
                             GString *out);
