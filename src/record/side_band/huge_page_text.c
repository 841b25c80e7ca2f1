#include "record/side_band/huge_page_text.h"

#include "perfdata/pack.h"
#include "symbols/cache/mapped_file.h"
#include "system/process.h"

#include <fcntl.h>
#include <sys/mman.h>

enum { COMPARED_AT_ONCE = 1 << 20, MOST_SEGMENTS = 64 };

/* A copy is in anonymous memory, or in a hugetlbfs file, which loaders delete at once. */
static bool may_be_copy(const MmapRecord *mapping)
{
    return mapping->protection & PROT_EXEC &&
           (str_equal(mapping->path, "//anon") || g_str_has_suffix(mapping->path, DELETED_SUFFIX));
}

static bool memory_equals(pid_t pid, u64 address, Bytes code)
{
    for (Cursor rest = cursor_over(code, false); cursor_left(&rest); address += COMPARED_AT_ONCE) {
        const Bytes piece = cursor_bytes(&rest, MIN(cursor_left(&rest), COMPARED_AT_ONCE));
        g_autoptr(GBytes) memory = process_read_memory(pid, address, piece.size);
        if (!bytes_equal(bytes_view(memory), piece))
            return false;
    }
    return code.size;
}

/* With the file loaded `bias` above its own addresses, narrows `copy` to the code that it holds. */
static bool holds_code(const ElfFile *file, u64 bias, MmapRecord *copy)
{
    const u64 page = (u64)getpagesize();
    FOR_EACH(GElf_Phdr, segment, file->segments) {
        const u64 loaded_at = bias + segment->p_vaddr, start = MAX(copy->start, loaded_at),
                  end = MIN(copy->start + copy->size, loaded_at + segment->p_filesz);
        const u64 offset = segment->p_offset + (start - loaded_at);
        if (segment->p_flags & PF_X && start < end &&
            memory_equals(copy->pid, start,
                          bytes_slice(bytes_view(file->bytes), offset, end - start))) {
            copy->start = start - start % page;
            copy->size = (end - copy->start + page - 1) & -page;
            copy->file_offset = offset - start % page;
            return true;
        }
    }
    return false;
}

/* `neighbour` gives the address at which its file was loaded, but not which segment it maps. So
 * each segment is tried with each, hence MOST_SEGMENTS. */
static bool is_copy_of(const MmapRecord *neighbour, MmapRecord *copy)
{
    g_autoptr(ElfFile) file = neighbour->inode ? mapped_file_open(neighbour) : NULL;
    if (!file || file->segments->len > MOST_SEGMENTS)
        return false;
    FOR_EACH(GElf_Phdr, segment, file->segments) {
        const u64 address = neighbour->file_offset - segment->p_offset + segment->p_vaddr;
        MmapRecord code = *copy;
        if (holds_code(file, neighbour->start - address, &code)) {
            *copy = *neighbour;
            copy->start = code.start;
            copy->size = code.size;
            copy->file_offset = code.file_offset;
            copy->protection = code.protection;
            copy->build_id = file->build_id;
            return true;
        }
    }
    return false;
}

bool huge_page_text_synthesize(pid_t pid, const Event *event, u64 time, GByteArray *out)
{
    g_autofree char *text = process_read_maps(pid, pid);
    g_autoptr(GArray) mappings = ARRAY_OF(MmapRecord);
    MmapRecord next;
    for (char *rest = text; process_next_mapping(&rest, &next);) {
        next.pid = next.tid = pid;
        if (next.inode || may_be_copy(&next))
            g_array_append_val(mappings, next);
    }

    const guint size_before = out->len;
    const MmapRecord *all = (const MmapRecord *)mappings->data;
    for (guint i = 0; i < mappings->len; i++) {
        g_autoptr(ElfFile) own =
            may_be_copy(&all[i]) && all[i].inode ? mapped_file_open(&all[i]) : NULL;
        MmapRecord copy = all[i];
        if (!may_be_copy(&copy) || own ||
            !((i && is_copy_of(&all[i - 1], &copy)) ||
              (i + 1 < mappings->len && is_copy_of(&all[i + 1], &copy))))
            continue;
        if (!(event->attr.flags & ATTR_BUILD_ID))
            copy.build_id = (BuildId){0};
        pack_mmap(out, event, &copy, PERF_RECORD_MISC_USER);
        pack_set_time(out, event, time);
    }
    return out->len > size_before;
}
