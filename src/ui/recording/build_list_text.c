#include "ui/recording/build_list_text.h"

#include "base/text.h"
#include "perfdata/record.h"
#include "symbols/cache/build_id_cache.h"

void build_ids_text_write(const GArray *records, int width, GString *out)
{
    FOR_EACH(BuildIdRecord, record, records) {
        g_string_append_printf(out, "%-*s ", width, build_id_text(&record->id).hex);
        text_untrusted(out, record->path);
        text_char(out, '\n');
    }
}

void build_id_cache_text_write(const char *root, bool with_sizes, GString *out)
{
    g_autoptr(GArray) entries = build_id_cache_list(root);
    FOR_EACH(CacheEntry, entry, entries) {
        text_untrusted(out, entry->id);
        if (with_sizes)
            g_string_append_printf(out, " %12" PRIu64 " %-9s", entry->size,
                                   entry->used_at ? "trimmable" : "kept");
        text_char(out, ' ');
        text_untrusted(out, entry->name);
        text_char(out, '\n');
    }
}
