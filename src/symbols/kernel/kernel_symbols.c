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

enum { RELEASE_STEP = 512 << 10 };

typedef struct {
    KallsymsTable *symbols;
    GBytes *text;       /* owned by `symbols` */
    u64 anchor_address; /* 0 if absent or hidden */
    u64 lowest;
    bool ends_with_mapping; /* a symbol is exactly at the end of the recorded mapping */
} KallsymsListing;

static void listing_clear(KallsymsListing *listing)
{
    g_clear_pointer(&listing->symbols, kallsyms_table_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KallsymsListing, listing_clear)

/* Since Linux 6.4, a module's size reaches past its text, and over code that has no name. */
static bool may_be_scattered(const Binary *module)
{
    const char *release = module->options->os_release;
    return !release || strverscmp(release, "6.4") >= 0;
}

/* Reads the symbols of the kernel itself, or of one module. Takes over `text`, which may be
 * NULL. */
static KallsymsListing read_listing(const Binary *binary, GBytes *text, bool is_mapped)
{
    const BinaryIdentity *identity = &binary->identity;
    const char *module = identity->kind == BINARY_MODULE ? binary->short_name : "";
    const char *anchor = *module ? KERNEL_ANCHOR : identity->anchor;
    KallsymsListing listing = {
        .symbols = kallsyms_table_new(text), .text = text, .lowest = UINT64_MAX};
    const u8 *unreleased = bytes_view(text).data;
    KallsymsLine line;
    for (Cursor rest = cursor_over(bytes_view(text), false); kallsyms_next(&rest, &line);) {
        if (is_mapped && rest.at - unreleased > RELEASE_STEP) {
            file_release_pages(bytes_of(unreleased, RELEASE_STEP));
            unreleased += RELEASE_STEP;
        }
        if (!line.address ||
            (identity->kind != BINARY_GUEST_KERNEL && !bytes_equal_string(line.module, module)))
            continue;
        if (anchor && bytes_equal_string(line.name, anchor))
            listing.anchor_address = line.address;
        listing.ends_with_mapping |= line.address == identity->start + identity->size;
        if (!strchr(*module ? "tTwW" : "tTwWdDbB", line.type) || line.name.data[0] == '$')
            continue;
        listing.lowest = MIN(listing.lowest, line.address);
        kallsyms_table_add(listing.symbols, line.address, line.name);
    }
    kallsyms_table_seal(listing.symbols, *module && may_be_scattered(binary) ? SMALLEST_PAGE : 0);
    g_bytes_unref(text);
    return listing;
}

static KallsymsListing read_listing_file(const Binary *binary, const char *path)
{
    return read_listing(binary, path ? file_read_at(AT_FDCWD, path) : NULL, false);
}

static KallsymsListing read_cached_listing(const Binary *binary, const BuildId *id)
{
    g_autofree char *path = build_id_cache_path(binary->options->cache, id, CACHED_KALLSYMS);
    struct stat status;
    GBytes *archived = binary_files_archived(&binary->contents->files, NULL, CACHED_KALLSYMS);
    GBytes *mapped = !archived && id->size ? file_map(path, &status) : NULL;
    return read_listing(binary, archived ?: mapped, !archived);
}

/* The address of the listing's anchor symbol when the recording was made. */
static u64 recorded_anchor(const BinaryIdentity *identity)
{
    return identity->kind == BINARY_MODULE ? identity->start : identity->anchor_address;
}

static void use_listing(const Binary *binary, KallsymsListing *listing)
{
    binary_files_use(&binary->contents->files, NULL, CACHED_KALLSYMS, listing->text);
    binary->contents->uses_kallsyms = true;
    binary->contents->kallsyms = g_steal_pointer(&listing->symbols);
    if (recorded_anchor(&binary->identity) && listing->anchor_address)
        binary->contents->bias = recorded_anchor(&binary->identity) - listing->anchor_address;
}

static bool is_running_build(const NamingOptions *options)
{
    BuildId running = host_kernel_build_id();
    return running.size && build_id_equal(&running, &options->kernel_build_id);
}

/* Without a build id, only an exact match of addresses shows that this is the recorded kernel. */
static bool fits_without_build_id(const Binary *binary, const KallsymsListing *live)
{
    const NamingOptions *options = binary->options;
    return live->anchor_address == binary->identity.anchor_address &&
           (options->os_release ? search_is_recording_host(options) : live->ends_with_mapping);
}

static bool use_kernel_listing(const Binary *binary)
{
    const NamingOptions *options = binary->options;
    /* Reading the cached copy is ten times faster than having the kernel print its symbols. */
    g_auto(KallsymsListing) cached = read_cached_listing(binary, &options->kernel_build_id);
    if (cached.anchor_address) {
        use_listing(binary, &cached);
        return true;
    }
    if (options->kernel_build_id.size && !is_running_build(options))
        return false;
    g_auto(KallsymsListing) live = read_listing_file(binary, HOST_KALLSYMS);
    if (!live.anchor_address ||
        (!options->kernel_build_id.size && !fits_without_build_id(binary, &live)))
        return false;
    use_listing(binary, &live);
    return true;
}

static void read_kernel(const Binary *binary)
{
    BinaryContents *contents = binary->contents;
    const BinaryIdentity *identity = &binary->identity;
    u64 linked_at;
    if (binary->options->kallsyms) {
        g_auto(KallsymsListing) given = read_listing_file(binary, binary->options->kallsyms);
        if (given.lowest == UINT64_MAX)
            binary_files_warn(&binary->contents->files,
                              "%s lists no addresses (copy /proc/kallsyms as root)",
                              binary->options->kallsyms);
        use_listing(binary, &given);
    } else if (!identity->anchor_address) {
        g_clear_pointer(&contents->file, elf_file_free);
        binary_files_warn(&binary->contents->files,
                          "its address was hidden from the recorder (record as root, or "
                          "give --kallsyms a list from the same boot)");
    } else if (contents->file && elf_symbols_address_of(contents->debug ?: contents->file,
                                                        identity->anchor, &linked_at)) {
        contents->bias = identity->anchor_address - linked_at;
    } else {
        g_clear_pointer(&contents->file, elf_file_free);
        if (!use_kernel_listing(binary) && !contents->files.warning)
            binary_files_warn(
                &binary->contents->files,
                "no symbols of that kernel can be read here (use --kallsyms or --vmlinux)");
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
    return g_string_free_to_bytes(own);
}

static GBytes *list_loaded(const Binary *binary)
{
    const Module module = find_loaded(binary);
    g_autoptr(GBytes) all = module.start ? file_read_at(AT_FDCWD, HOST_KALLSYMS) : NULL;
    return extract_lines(binary, module, all);
}

/* A listing that perch cached has the module's load address, and so can be shifted to the recorded
 * one. A plain kallsyms is used only if the module's first symbol is at the recorded address. */
static bool use_module_listing(const Binary *binary, KallsymsListing *listing)
{
    const BinaryIdentity *identity = &binary->identity;
    if ((identity->start - listing->anchor_address) % SMALLEST_PAGE)
        listing->anchor_address = 0;
    if (!listing->anchor_address &&
        listing->lowest - identity->start >= MIN(identity->size, SMALLEST_PAGE))
        return false;
    use_listing(binary, listing);
    return true;
}

static bool use_module_text(const Binary *binary, GBytes *text)
{
    g_auto(KallsymsListing) listing = read_listing(binary, text, false);
    return use_module_listing(binary, &listing);
}

/* Never uses the kernel's cached kallsyms, which may have another build of the module at that
 * address. Older archives have one listing for all modules. */
static bool find_module_listing(const Binary *binary)
{
    const char *given = binary->options->kallsyms;
    if (given)
        return use_module_text(binary, file_read_at(AT_FDCWD, given));
    const BuildId shared = build_id_stand_in(bytes_of_string(CACHED_MODULES));
    /* Prefer the module's file to the cached listing, as the file also has the code. */
    g_auto(KallsymsListing) cached = read_cached_listing(
        binary, binary->contents->file ? &(BuildId){0} : &binary->identity.build_id);
    return use_module_listing(binary, &cached) ||
           use_module_text(
               binary, binary_files_archived(&binary->contents->files, &shared, CACHED_MODULES)) ||
           use_module_text(binary, list_loaded(binary));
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
    g_auto(KallsymsListing) listing = read_listing_file(binary, binary->options->guest_kallsyms);
    if (listing.lowest == UINT64_MAX)
        binary_files_warn(&binary->contents->files,
                          "its symbols are unknown (give --guestkallsyms a copy of the "
                          "guest's /proc/kallsyms, made as root)");
    binary->contents->kallsyms = g_steal_pointer(&listing.symbols);
}

void kernel_symbols_read(const Binary *binary)
{
    if (binary->identity.kind == BINARY_KERNEL)
        read_kernel(binary);
    else if (binary->identity.kind == BINARY_GUEST_KERNEL)
        read_guest(binary);
    else if (!find_module_listing(binary))
        binary->contents->bias = binary->identity.start;
}

static u64 running_anchor(const Binary *binary)
{
    const BinaryIdentity *identity = &binary->identity;
    const NamingOptions *options = binary->options;
    if (identity->kind == BINARY_MODULE)
        return !options->kallsyms && !options->archive ? find_loaded(binary).start : 0;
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
