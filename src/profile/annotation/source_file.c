#include "profile/annotation/source_file.h"

#include "base/file/untrusted_file.h"
#include "base/text.h"

/* Minified scripts have lines of megabytes. */
enum { LARGEST_SOURCE = 256 << 20, MOST_LINES = 1 << 24, LONGEST_LINE = 400, TAB_WIDTH = 8 };

static GBytes *find(const char *path, const SourceSearch *search, struct stat *status)
{
    const char *rest = path;
    for (u64 i = 0; i < search->strip && strchr(rest + strspn(rest, "/"), '/'); i++)
        rest = strchr(rest + strspn(rest, "/"), '/') + 1;
    const char *root = search->prefix ?: search->symfs;
    g_autofree char *moved = root ? g_build_filename(root, rest, NULL) : g_strdup(rest);
    return file_map(moved, status) ?: file_map(path, status);
}

static bool index_lines(Bytes text, GArray *starts)
{
    u32 start = 0;
    while (start < text.size && starts->len < MOST_LINES) {
        g_array_append_val(starts, start);
        const u8 *end = memchr(text.data + start, '\n', text.size - start);
        start = (u32)(end ? (size_t)(end - text.data) + 1 : text.size);
    }
    g_array_append_val(starts, start);
    return start == text.size;
}

SourceFile *source_file_open(const char *path, const SourceSearch *search)
{
    SourceFile *file = g_new(SourceFile, 1);
    *file = (SourceFile){.path = g_strdup(path), .starts = ARRAY_OF(u32)};
    struct stat status;
    g_autoptr(GBytes) mapped = search ? find(path, search, &status) : NULL;
    const Bytes text = bytes_view(mapped);
    if (!text.size)
        return file;
    /* Debug information can name any file as source, and the program's author may later see the
     * page. */
    if (geteuid() == 0 && !(status.st_mode & S_IROTH) && !search->shows_private) {
        file->refusal = "is private (use --private-source to show it anyway)";
        return file;
    }
    /* Copy the text, since the file may be edited while it is on the screen. */
    g_autoptr(GBytes) copy = text.size <= LARGEST_SOURCE ? g_bytes_new(text.data, text.size) : NULL;
    if (!copy || !index_lines(bytes_view(copy), file->starts)) {
        g_array_set_size(file->starts, 0);
        file->refusal = "is too long to show";
        return file;
    }
    file->text = g_steal_pointer(&copy);
    file->modified = timespec_ns(status.st_mtim);
    return file;
}

void source_file_free(SourceFile *file)
{
    g_free((char *)file->path);
    g_bytes_unref(file->text);
    g_array_unref(file->starts);
    g_free(file);
}

bool source_file_write_line(const SourceFile *file, u32 line, GString *out)
{
    if (!line || line >= file->starts->len)
        return false;
    const u32 *bounds = &g_array_index(file->starts, u32, line - 1);
    const size_t start = out->len;
    const char *at = (const char *)g_bytes_get_data(file->text, NULL) + bounds[0];
    const char *end = at + (bounds[1] - bounds[0]);
    while (end > at && g_ascii_isspace(end[-1]))
        end--;
    const bool is_cut = end - at > LONGEST_LINE;
    end = is_cut ? g_utf8_find_prev_char(at, at + LONGEST_LINE) ?: at : end;
    for (const char *tab; (tab = memchr(at, '\t', (size_t)(end - at))); at = tab + 1) {
        text_untrusted_bytes(out, at, (size_t)(tab - at));
        text_repeat(out, ' ', TAB_WIDTH - text_width(out->str + start) % TAB_WIDTH);
    }
    text_untrusted_bytes(out, at, (size_t)(end - at));
    text_add(out, is_cut ? "..." : "");
    return true;
}
