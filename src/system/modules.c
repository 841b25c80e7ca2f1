#include "system/modules.h"

#include "base/file/file.h"
#include "system/host.h"

#include <fcntl.h>

u64 module_section_start(const char *name, const char *section)
{
    g_autofree char *text = file_read_textf("/sys/module/%s/sections/%s", name, section);
    return g_ascii_strtoull(text ?: "", NULL, 16);
}

/* On s390, a module's GOT and PLT come before its sections. If it is not known where those start,
 * the module is left out, as all its names would be wrong. */
static void start_at_text(Module *module)
{
    const u64 skipped = module_section_start(module->name, ".text") - module->start;
    module->start = skipped < module->size ? module->start + skipped : 0;
    module->size -= skipped;
}

GArray *modules_loaded(void)
{
    enum { NAME, SIZE, USE_COUNT, USERS, STATE, ADDRESS, FIELD_COUNT };

    const bool is_s390 = g_str_has_prefix(host_machine(), "s390");
    GArray *modules = ARRAY_OF(Module);
    g_autofree char *text = file_read_text(AT_FDCWD, "/proc/modules");
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        const char *words[FIELD_COUNT];
        for (size_t i = 0; i < FIELD_COUNT; i++)
            words[i] = strsep(&line, " ") ?: "";
        Module module = {.name = g_intern_string(words[NAME]),
                         .start = g_ascii_strtoull(words[ADDRESS], NULL, 16),
                         .size = g_ascii_strtoull(words[SIZE], NULL, 10)};
        if (is_s390)
            start_at_text(&module);
        /* A loading module is listed before it has a folder in sysfs, and so a build id. */
        if (module.start &&
            (!str_equal(words[STATE], "Loading") || module_build_id(module.name).size))
            g_array_append_val(modules, module);
    }
    return modules;
}

BuildId module_build_id(const char *name)
{
    g_autofree char *path = g_strdup_printf("/sys/module/%s/notes/.note.gnu.build-id", name);
    g_autoptr(GBytes) notes = file_read_at(AT_FDCWD, path);
    return build_id_from_notes(bytes_view(notes), false);
}

/* Names have underscores where their files may have dashes. */
static void find_files(GHashTable *by_name)
{
    g_autofree char *folder = g_build_filename("/lib/modules", host_release(), NULL);
    g_autofree char *text = file_read_textf("%s/modules.dep", folder);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        *strchrnul(line, ':') = '\0';
        const char *slash = strrchr(line, '/'), *base = slash ? slash + 1 : line;
        g_autofree char *name = g_strndup(base, strcspn(base, "."));
        Module *module = g_hash_table_lookup(by_name, g_strdelimit(name, "-", '_'));
        g_autofree char *path = module ? g_canonicalize_filename(line, folder) : NULL;
        if (module)
            module->path = g_intern_string(path);
    }
}

void modules_identify(GArray *modules)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH(Module, module, modules) {
        g_autofree char *bracketed = g_strdup_printf("[%s]", module->name);
        module->path = g_intern_string(bracketed);
        module->build_id = module_build_id(module->name);
        g_hash_table_insert(by_name, (char *)module->name, module);
    }
    if (modules->len)
        find_files(by_name);
}
