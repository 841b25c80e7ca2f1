#include "binary/kernel_symbols.h"

#include "base/suspect_file.h"
#include "binary/build_cache.h"
#include "binary/contents.h"
#include "binary/elf_symbols.h"
#include "binary/search.h"
#include "binary/sources.h"
#include "format/abi.h"
#include "system/host.h"
#include "system/kallsyms.h"

#include <fcntl.h>

enum { LAST_SYMBOL_SIZE = 4096, RELEASE_STEP = 512 << 10 };

typedef struct {
    KernelList *symbols;
    GBytes *text;       /* which the symbols hold */
    u64 anchor_address; /* 0 if absent or hidden */
    u64 lowest;
    bool ends_with_mapping; /* a symbol marks the very end of the recorded mapping */
} Listing;

static void listing_clear(Listing *listing)
{
    g_clear_pointer(&listing->symbols, kernel_list_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Listing, listing_clear)

/* The symbols of the kernel proper, or of the one module. Takes over `text`, which may be NULL. */
static Listing read_any_listing(const Binary *binary, GBytes *text, bool is_mapped)
{
    const BinaryIdentity *identity = &binary->identity;
    const char *module = identity->kind == BINARY_MODULE ? binary->short_name : "";
    Listing listing = {kernel_list_new(text, *module ? LONGEST_KERNEL_FUNCTION : LAST_SYMBOL_SIZE),
                       text, .lowest = UINT64_MAX};
    const u8 *unreleased = bytes_view(text).data;
    KallsymsLine line;
    for (Cursor rest = cursor_over(bytes_view(text), false); kallsyms_next(&rest, &line);) {
        if (is_mapped && rest.at - unreleased > RELEASE_STEP) {
            file_release_pages((Bytes){unreleased, RELEASE_STEP});
            unreleased += RELEASE_STEP;
        }
        if (!line.address ||
            (identity->kind != BINARY_GUEST_KERNEL && !bytes_equal_string(line.module, module)))
            continue;
        if (identity->anchor && bytes_equal_string(line.name, identity->anchor))
            listing.anchor_address = line.address;
        listing.ends_with_mapping |= line.address == identity->start + identity->size;
        if (!strchr(*module ? "tTwW" : "tTwWdDbB", line.type) || line.name.data[0] == '$')
            continue;
        listing.lowest = MIN(listing.lowest, line.address);
        kernel_list_add(listing.symbols, line.address, line.name);
    }
    kernel_list_seal(listing.symbols);
    g_bytes_unref(text);
    return listing;
}

static Listing read_listing(const Binary *binary, GBytes *text)
{
    return read_any_listing(binary, text, false);
}

/* All modules share one list, which is not the one that the cache has for the kernel. */
static const char *archived_as(const Binary *binary, BuildId *key)
{
    const bool is_module = binary->identity.kind == BINARY_MODULE;
    *key = is_module ? build_id_stand_in(bytes_of_string(CACHED_MODULES)) : sources_key(binary);
    return is_module ? CACHED_MODULES : CACHED_KALLSYMS;
}

static GBytes *archived_listing(const Binary *binary)
{
    BuildId key;
    const char *item = archived_as(binary, &key);
    return sources_find(binary, &key, item);
}

static Listing read_cached_listing(const Binary *binary)
{
    const BuildId *id = &binary->contents->options->kernel_build_id;
    g_autofree char *path = build_cache_path(binary->contents->options->cache, id, CACHED_KALLSYMS);
    struct stat status;
    GBytes *archived = archived_listing(binary);
    return read_any_listing(binary,
                            archived
                                ?: id->size ? file_map(path, &status)
                                            : NULL,
                            !archived);
}

static void adopt(const Binary *binary, Listing *listing)
{
    BuildId key;
    const char *item = archived_as(binary, &key);
    sources_note(binary, &key, item, listing->text);
    binary->contents->is_listed = true;
    binary->contents->kernel_list = g_steal_pointer(&listing->symbols);
    if (binary->identity.anchor_address && listing->anchor_address)
        binary->contents->bias = binary->identity.anchor_address - listing->anchor_address;
}

static bool is_running_build(const NamingOptions *options)
{
    BuildId running = host_kernel_build_id();
    return running.size && build_id_equal(&running, &options->kernel_build_id);
}

/* Without a build id, only an exact fit shows that this is the kernel that was recorded. */
static bool fits_without_build_id(const Binary *binary, const Listing *live)
{
    const NamingOptions *options = binary->contents->options;
    return live->anchor_address == binary->identity.anchor_address &&
           (options->os_release ? search_is_recording_host(options) : live->ends_with_mapping);
}

static bool adopt_kernel_listing(const Binary *binary)
{
    const NamingOptions *options = binary->contents->options;
    /* The kernel takes ten times longer to print its list than we do to read a copy. */
    g_auto(Listing) cached = read_cached_listing(binary);
    if (cached.anchor_address) {
        adopt(binary, &cached);
        return true;
    }
    if (options->kernel_build_id.size && !is_running_build(options))
        return false;
    g_auto(Listing) live = read_listing(binary, file_read_at(AT_FDCWD, HOST_KALLSYMS));
    if (!live.anchor_address ||
        (!options->kernel_build_id.size && !fits_without_build_id(binary, &live)))
        return false;
    adopt(binary, &live);
    return true;
}

static void read_kernel(const Binary *binary)
{
    BinaryContents *contents = binary->contents;
    const BinaryIdentity *identity = &binary->identity;
    u64 linked_at;
    if (contents->options->kallsyms) {
        g_auto(Listing) given =
            read_listing(binary, file_read_at(AT_FDCWD, contents->options->kallsyms));
        if (given.lowest == UINT64_MAX)
            binary_set_trouble(binary, "%s lists no addresses (copy /proc/kallsyms as root)",
                               contents->options->kallsyms);
        adopt(binary, &given);
    } else if (!identity->anchor_address) {
        g_clear_pointer(&contents->file, elf_file_free);
        binary_set_trouble(binary, "its address was hidden from the recorder (record as root, or "
                                   "give --kallsyms a list from the same boot)");
    } else if (contents->file && elf_symbols_address_of(contents->debug ?: contents->file,
                                                        identity->anchor, &linked_at)) {
        contents->bias = identity->anchor_address - linked_at;
    } else {
        g_clear_pointer(&contents->file, elf_file_free);
        if (!adopt_kernel_listing(binary) && !contents->trouble)
            binary_set_trouble(
                binary, "no symbols of that kernel can be read here (use --kallsyms or --vmlinux)");
    }
}

static bool is_loaded_now(const Binary *module)
{
    const NamingOptions *options = module->contents->options;
    if (!(options->kernel_build_id.size ? is_running_build(options)
                                        : search_is_recording_host(options)))
        return false;
    g_autofree char *name =
        g_strndup(module->short_name + 1, strcspn(module->short_name + 1, "]/"));
    BuildId loaded = host_module_build_id(name);
    return !module->identity.build_id.size || build_id_equal(&loaded, &module->identity.build_id);
}

/* Never from the cache's list, which may be of the module's earlier build at that address. */
static void read_module(const Binary *binary)
{
    const BinaryIdentity *identity = &binary->identity;
    const char *given = binary->contents->options->kallsyms;
    GBytes *text = given ? file_read_at(AT_FDCWD, given) : archived_listing(binary);
    if (!text && !given && is_loaded_now(binary))
        text = file_read_at(AT_FDCWD, HOST_KALLSYMS);
    g_auto(Listing) listing = read_listing(binary, text);
    bool is_where_it_was = listing.lowest - identity->start < MIN(identity->size, LAST_SYMBOL_SIZE);
    if (is_where_it_was)
        adopt(binary, &listing);
    else
        binary->contents->bias = identity->start;
}

static void read_guest(const Binary *binary)
{
    const char *given = binary->contents->options->guest_kallsyms;
    g_auto(Listing) listing = read_listing(binary, given ? file_read_at(AT_FDCWD, given) : NULL);
    if (listing.lowest == UINT64_MAX)
        binary_set_trouble(binary, "its symbols are unknown (give --guestkallsyms a copy of the "
                                   "guest's /proc/kallsyms, made as root)");
    binary->contents->kernel_list = g_steal_pointer(&listing.symbols);
}

void kernel_symbols_read(const Binary *binary)
{
    const BinaryKind kind = binary->identity.kind;
    (kind == BINARY_KERNEL   ? read_kernel
     : kind == BINARY_MODULE ? read_module
                             : read_guest)(binary);
}

u64 kernel_running_address(const Binary *binary, u64 address)
{
    const BinaryIdentity *identity = &binary->identity;
    const NamingOptions *options = binary->contents->options;
    if (identity->kind == BINARY_MODULE)
        return !options->kallsyms && !options->bundle && is_loaded_now(binary) ? address : 0;
    if (identity->kind != BINARY_KERNEL || !is_running_build(options) ||
        !identity->anchor_address || g_strcmp0(identity->anchor, KERNEL_ANCHOR) != 0)
        return 0;
    const u64 anchor = kallsyms_host_text_start();
    return anchor ? address + binary->contents->bias - identity->anchor_address + anchor : 0;
}
