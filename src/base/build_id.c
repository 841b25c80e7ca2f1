#include "base/build_id.h"

#include "base/elf_note.h"

#include <elf.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static const u8 stand_in_mark[] = {0xff, 'p', 'c', 'h'};

BuildId build_id_from(Bytes bytes)
{
    BuildId id = {.size = (u8)MIN(bytes.size, BUILD_ID_MAX)};
    if (id.size)
        memcpy(id.bytes, bytes.data, id.size);
    return id;
}

BuildId build_id_from_notes(Bytes notes, bool swap)
{
    return build_id_from(note_find(notes, swap, "GNU", NT_GNU_BUILD_ID));
}

bool build_id_equal(const BuildId *a, const BuildId *b)
{
    return memcmp(a->bytes, b->bytes, BUILD_ID_MAX) == 0;
}

BuildIdText build_id_text(const BuildId *id)
{
    BuildIdText text = {0};
    for (size_t i = 0; i < id->size; i++)
        g_snprintf(text.hex + 2 * i, 3, "%02x", id->bytes[i]);
    return text;
}

BuildId build_id_stand_in(Bytes content)
{
    XXH128_canonical_t hash;
    XXH128_canonicalFromHash(&hash, XXH3_128bits(content.data, content.size));
    BuildId id = {.size = BUILD_ID_MAX};
    memcpy(id.bytes, stand_in_mark, sizeof stand_in_mark);
    memcpy(id.bytes + sizeof stand_in_mark, &hash, sizeof hash);
    return id;
}

bool build_id_is_stand_in(const BuildId *id)
{
    return memcmp(id->bytes, stand_in_mark, sizeof stand_in_mark) == 0;
}

BuildId build_id_of_lost_file(void)
{
    return build_id_stand_in(bytes_of_string(""));
}

bool build_id_is_of_lost_file(const BuildId *id)
{
    const BuildId nothing = build_id_of_lost_file();
    return build_id_equal(id, &nothing);
}
