#include "system/kernel_enums.h"

#include "base/file/file.h"
#include "system/btf.h"

#include <fcntl.h>
#include <linux/btf.h>

struct KernelEnums {
    GBytes *btf;
    BtfReader reader;
    GHashTable *by_tag; /* a BtfType, or NULL for a tag that several enums have */
};

KernelEnums *kernel_enums_new(void)
{
    return g_new0(KernelEnums, 1);
}

void kernel_enums_free(KernelEnums *enums)
{
    g_clear_pointer(&enums->by_tag, g_hash_table_unref);
    g_clear_pointer(&enums->btf, g_bytes_unref);
    g_free(enums);
}

static void read_enums(KernelEnums *enums)
{
    enums->by_tag = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    enums->btf = file_read_at(AT_FDCWD, "/sys/kernel/btf/vmlinux");
    enums->reader = btf_reader(bytes_view(enums->btf));
    for (BtfType type; btf_next_type(&enums->reader, &type);) {
        const bool is_enum = type.kind == BTF_KIND_ENUM || type.kind == BTF_ENUM64;
        const char *tag = is_enum && type.member_count ? btf_name(&enums->reader, type.name) : NULL;
        if (tag)
            g_hash_table_insert(
                enums->by_tag, (char *)tag,
                g_hash_table_contains(enums->by_tag, tag) ? NULL : g_memdup2(&type, sizeof type));
    }
}

const char *kernel_enums_name(KernelEnums *enums, const char *tag, u64 value)
{
    if (!enums->by_tag)
        read_enums(enums);
    const BtfType *type = g_hash_table_lookup(enums->by_tag, tag);
    if (!type)
        return NULL;
    for (Cursor members = type->details; cursor_left(&members);) {
        const u32 name = cursor_u32(&members), low = cursor_u32(&members);
        const u32 high = type->kind == BTF_ENUM64 ? cursor_u32(&members) : (u32)(value >> 32);
        if (((u64)high << 32 | low) == value)
            return btf_name(&enums->reader, name);
    }
    return NULL;
}
