#include "symbols/kernel/kernel_symbols.h"

#include "base/file/untrusted_file.h"
#include "perfdata/abi.h"
#include "symbols/cache/build_id_cache.h"
#include "symbols/contents.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/search/file_search.h"
#include "system/host.h"
#include "system/kallsyms.h"
#include "system/modules.h"

#include <fcntl.h>

static KallsymsTable *read_text(const Binary *binary, GBytes *text)
{
    return kallsyms_table_read(&binary->contents->files, text, false);
}

static KallsymsTable *read_cached(const Binary *binary, const BuildId *id)
{
    const BinaryFiles *files = &binary->contents->files;
    g_autofree char *path = build_id_cache_path(binary->options->cache, id, CACHED_KALLSYMS);
    GBytes *archived = binary_files_archived(files, NULL, CACHED_KALLSYMS);
    GBytes *mapped = !archived && id->size ? file_map(path, &(struct stat){0}) : NULL;
    return kallsyms_table_read(files, archived ?: mapped, !archived);
}

/* The address of the anchor symbol when the recording was made. */
static u64 recorded_anchor(const BinaryIdentity *identity)
{
    return identity->kind == BINARY_MODULE ? identity->start : identity->anchor_address;
}

/* Takes over the table. */
static void use_table(const Binary *binary, KallsymsTable *table)
{
    BinaryContents *contents = binary->contents;
    binary_files_use(&contents->files, NULL, CACHED_KALLSYMS, table->text);
    contents->kallsyms = table;
    if (recorded_anchor(&binary->identity) && table->anchor_address)
        contents->bias = recorded_anchor(&binary->identity) - table->anchor_address;
}

static bool is_running_build(const NamingOptions *options)
{
    BuildId running = host_kernel_build_id();
    return running.size && build_id_equal(&running, &options->kernel_build_id);
}

/* Without a build id, only an exact match of addresses shows that this is the recorded kernel. */
static bool fits_without_build_id(const Binary *binary, const KallsymsTable *live)
{
    const NamingOptions *options = binary->options;
    return live->anchor_address == binary->identity.anchor_address &&
           (options->os_release ? search_is_recording_host(options) : live->ends_with_mapping);
}

static KallsymsTable *find_kernel_table(const Binary *binary)
{
    const BuildId *id = &binary->options->kernel_build_id;
    /* Reading the cached copy is ten times faster than having the kernel print its symbols. */
    g_autoptr(KallsymsTable) cached = read_cached(binary, id);
    if (cached->anchor_address)
        return g_steal_pointer(&cached);
    if (id->size && !is_running_build(binary->options))
        return NULL;
    g_autoptr(KallsymsTable) live = read_text(binary, file_read_at(AT_FDCWD, HOST_KALLSYMS));
    return live->anchor_address && (id->size || fits_without_build_id(binary, live))
               ? g_steal_pointer(&live)
               : NULL;
}

static void read_kernel(const Binary *binary)
{
    BinaryContents *contents = binary->contents;
    BinaryFiles *files = &contents->files;
    const BinaryIdentity *identity = &binary->identity;
    u64 linked_at = 0;
    const bool has_placed_file =
        contents->file && identity->anchor_address &&
        elf_symbols_address_of(contents->debug ?: contents->file, identity->anchor, &linked_at);
    const char *given = binary->options->kallsyms;
    if (!has_placed_file) {
        g_clear_pointer(&contents->file, elf_file_free);
        given = given ?: binary->options->kcore_kallsyms;
    }
    if (given) {
        use_table(binary, read_text(binary, file_read_at(AT_FDCWD, given)));
        if (!contents->kallsyms->entries->len)
            binary_files_warn(files, "%s lists no addresses (copy /proc/kallsyms as root)", given);
    } else if (!identity->anchor_address) {
        binary_files_warn(files, "its address was hidden from the recorder (record as root, or "
                                 "give --kallsyms a list from the same boot)");
    } else if (has_placed_file) {
        contents->bias = identity->anchor_address - linked_at;
    } else {
        KallsymsTable *table = find_kernel_table(binary);
        if (table)
            use_table(binary, table);
        else if (!files->warning)
            binary_files_warn(
                files, "no symbols of that kernel can be read here (use --kallsyms or --vmlinux)");
    }
}

/* The module as it is loaded now, if that is known to be the recorded build; or else zeros. */
static Module find_loaded(const Binary *binary)
{
    const BinaryIdentity *identity = &binary->identity;
    const NamingOptions *options = binary->options;
    if (!(options->kernel_build_id.size ? is_running_build(options)
                                        : search_is_recording_host(options)))
        return (Module){0};
    g_autofree char *name =
        g_strndup(binary->short_name + 1, strcspn(binary->short_name + 1, "]/"));
    const BuildId id = module_build_id(name);
    g_autoptr(GArray) modules = modules_loaded();
    FOR_EACH(Module, module, modules)
        if (str_equal(module->name, name) &&
            (identity->build_id.size ? build_id_equal(&id, &identity->build_id)
                                     : module->start == identity->start))
            return *module;
    return (Module){0};
}

/* The loader fills these sections with stubs, which kallsyms counts to the function before them. */
static void list_stub_sections(const Binary *binary, Module module, GString *list)
{
    static const char *const sections[] = {".stubs", ".plt", ".text.ftrace_trampoline"};
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        const u64 start = module_section_start(module.name, sections[i]);
        if (start - module.start < module.size)
            g_string_append_printf(list, "%" PRIx64 " t %s\t%s\n", start, sections[i],
                                   binary->short_name);
    }
}

/* Extracts a module's lines from all of kallsyms, after an anchor line with its load address.
 * `module` was found before `all` was read; returns NULL if it has been unloaded or moved since. */
static GBytes *extract_lines(const Binary *binary, Module module, GBytes *all)
{
    if (!all || !module.start || find_loaded(binary).start != module.start)
        return NULL;
    GString *own = g_string_new(NULL);
    g_string_printf(own, "%" PRIx64 " A " KERNEL_ANCHOR "\t%s\n", module.start, binary->short_name);
    KallsymsLine line;
    for (Cursor rest = cursor_over(bytes_view(all), false); kallsyms_next(&rest, &line);)
        if (bytes_equal_string(line.module, binary->short_name) &&
            line.address - module.start < module.size)
            g_string_append_printf(own, "%" PRIx64 " %c %.*s\t%s\n", line.address, line.type,
                                   (int)line.name.size, line.name.data, binary->short_name);
    list_stub_sections(binary, module, own);
    return g_string_free_to_bytes(own);
}

static GBytes *list_loaded(const Binary *binary)
{
    const Module module = find_loaded(binary);
    g_autoptr(GBytes) all = module.start ? file_read_at(AT_FDCWD, HOST_KALLSYMS) : NULL;
    return extract_lines(binary, module, all);
}

/* A listing that perch cached has the module's load address, and so can be shifted to the recorded
 * one. A plain kallsyms is used only if the module's first symbol is at the recorded address. Takes
 * over the table. */
static bool use_module_table(const Binary *binary, KallsymsTable *table)
{
    const BinaryIdentity *identity = &binary->identity;
    if ((identity->start - table->anchor_address) % SMALLEST_PAGE)
        table->anchor_address = 0;
    const u64 lowest =
        table->entries->len ? g_array_index(table->entries, KallsymsEntry, 0).address : UINT64_MAX;
    const bool fits =
        table->anchor_address || lowest - identity->start < MIN(identity->size, SMALLEST_PAGE);
    if (fits)
        use_table(binary, table);
    else
        kallsyms_table_free(table);
    return fits;
}

/* Never uses the kernel's cached kallsyms, which may have another build of the module at that
 * address. Older archives have one listing for all modules. */
static bool read_module(const Binary *binary)
{
    const BinaryFiles *files = &binary->contents->files;
    const char *given = binary->options->kallsyms ?: binary->options->kcore_kallsyms;
    if (given)
        return use_module_table(binary, read_text(binary, file_read_at(AT_FDCWD, given)));
    const BuildId shared = build_id_stand_in(bytes_of_string(CACHED_MODULES));
    /* Prefer the module's file to the cached listing, as the file also has the code. */
    const BuildId id = binary->contents->file ? (BuildId){0} : binary->identity.build_id;
    return use_module_table(binary, read_cached(binary, &id)) ||
           use_module_table(
               binary, read_text(binary, binary_files_archived(files, &shared, CACHED_MODULES))) ||
           use_module_table(binary, read_text(binary, list_loaded(binary)));
}

static bool needs_list(const Binary *module)
{
    const BuildId *id = &module->identity.build_id;
    return id->size && !binary_file(module) &&
           !build_id_cache_has(module->options->cache, id, CACHED_KALLSYMS);
}

bool kernel_symbols_cache_modules(const GPtrArray *modules, GError **error)
{
    g_autofree Module *loaded = g_new0(Module, modules->len);
    bool needs_any = false;
    for (guint i = 0; i < modules->len; i++) {
        if (needs_list(modules->pdata[i]))
            loaded[i] = find_loaded(modules->pdata[i]);
        needs_any |= loaded[i].start != 0;
    }
    g_autoptr(GBytes) all = needs_any ? file_read_at(AT_FDCWD, HOST_KALLSYMS) : NULL;
    for (guint i = 0; i < modules->len; i++) {
        const Binary *module = modules->pdata[i];
        g_autoptr(GBytes) list = extract_lines(module, loaded[i], all);
        const CachedFile file = {.id = module->identity.build_id,
                                 .name = module->identity.path,
                                 .item = CACHED_KALLSYMS,
                                 .content = list};
        if (list && !build_id_cache_add(module->options->cache, &file, error))
            return false;
    }
    return true;
}

static void read_guest(const Binary *binary)
{
    BinaryContents *contents = binary->contents;
    const GuestNaming *guests = &binary->options->guests;
    const i32 pid = binary->identity.pid;
    g_autofree char *given = pid ? g_strdup_printf("%s/%d" HOST_KALLSYMS, guests->mount, pid)
                                 : g_strdup(guests->kallsyms);
    contents->kallsyms = read_text(binary, given ? file_read_at(AT_FDCWD, given) : NULL);
    if (!contents->kallsyms->entries->len)
        binary_files_warn(&contents->files,
                          "its symbols are unknown (give --guestkallsyms a copy of the "
                          "guest's /proc/kallsyms, made as root)");
}

void kernel_symbols_read(const Binary *binary)
{
    if (binary->identity.kind == BINARY_KERNEL)
        read_kernel(binary);
    else if (binary->identity.kind == BINARY_GUEST_KERNEL)
        read_guest(binary);
    else if (!read_module(binary))
        binary->contents->bias = binary->identity.start;
}

static u64 running_anchor(const Binary *binary)
{
    const BinaryIdentity *identity = &binary->identity;
    const NamingOptions *options = binary->options;
    if (identity->kind == BINARY_MODULE)
        return !options->kallsyms && !options->kcore_kallsyms && !options->archive
                   ? find_loaded(binary).start
                   : 0;
    return identity->kind == BINARY_KERNEL && is_running_build(options) &&
                   identity->anchor_address && g_strcmp0(identity->anchor, KERNEL_ANCHOR) == 0
               ? kallsyms_host_text_start()
               : 0;
}

u64 kernel_running_address(const Binary *binary, u64 address)
{
    const u64 anchor = running_anchor(binary);
    return anchor ? address + binary->contents->bias - recorded_anchor(&binary->identity) + anchor
                  : 0;
}
