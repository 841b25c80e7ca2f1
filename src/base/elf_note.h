/* A series of ELF notes, from a file or from the kernel. */
#pragma once

#include "base/cursor.h"

typedef struct {
    u32 type;
    Bytes owner;
    Cursor content;
} Note;

static inline bool note_next(Cursor *notes, Note *note)
{
    const u32 owner_size = cursor_u32(notes), size = cursor_u32(notes);
    note->type = cursor_u32(notes);
    note->owner = cursor_bytes(notes, owner_size);
    cursor_skip(notes, -owner_size % 4);
    note->content = cursor_split(notes, size);
    cursor_skip(notes, -size % 4);
    return !note->content.overrun;
}

/* The content of the first note with that owner and type; empty if there is none. */
static inline Bytes note_find(Bytes notes, bool swap, const char *owner, u32 type)
{
    Cursor rest = cursor_over(notes, swap);
    for (Note note; note_next(&rest, &note);)
        if (note.type == type && note.owner.size > strlen(owner) &&
            memcmp(note.owner.data, owner, strlen(owner) + 1) == 0)
            return cursor_bytes(&note.content, cursor_left(&note.content));
    return (Bytes){0};
}
