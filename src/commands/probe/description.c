#include "commands/probe/description.h"

#include "base/file/file.h"
#include "base/text.h"
#include "perfdata/abi.h"
#include "symbols/catalog.h"
#include "system/host.h"
#include "system/kallsyms.h"

#include <fcntl.h>

static char *with_offset(const char *name, u64 offset)
{
    return offset ? g_strdup_printf("%s+%" PRIu64, name, offset) : g_strdup(name);
}

static char *source_of(const Location *location)
{
    const Scope *scope = location->scopes;
    g_autofree char *name = scope->file ? g_path_get_basename(scope->file) : NULL;
    return name ? g_strdup_printf("%s:%u", name, scope->line) : NULL;
}

static void describe_user(ProbeDescription *description, const char *place, Catalog *catalog)
{
    const char *colon = strrchr(place, ':') ?: place;
    g_autofree char *path = g_strndup(place, (size_t)(colon - place));
    const u64 offset = g_ascii_strtoull(colon + (*colon == ':'), NULL, 0);
    /* A path through another process's /proc/self/fd means nothing to this process. */
    const bool is_lost =
        g_str_has_prefix(path, "/proc/self/") && !g_file_test(path, G_FILE_TEST_IS_REGULAR);
    const Location *location =
        is_lost ? NULL
                : binary_locate(
                      catalog_add(catalog, (BinaryIdentity){.kind = BINARY_FILE, .path = path}),
                      offset);
    const Symbol *symbol = location ? location_function(location) : NULL;
    description->file = text_dup_printable(path);
    description->place = symbol ? with_offset(description->definition->function ?: symbol->name,
                                              location->address - symbol->start)
                                : g_strdup_printf("%#" PRIx64, offset);
    description->source = location ? source_of(location) : NULL;
}

static char *symbol_at(Bytes listing, u64 address)
{
    KallsymsLine line, nearest = {0};
    for (Cursor rest = cursor_over(listing, false); kallsyms_next(&rest, &line);)
        if (line.address <= address && line.address >= nearest.address)
            nearest = line;
    g_autofree char *name = g_strndup((const char *)nearest.name.data, nearest.name.size);
    return nearest.address ? with_offset(name, address - nearest.address) : NULL;
}

/* NULL unless the kernel's debug information is at hand. */
static char *kernel_source_at(Catalog *catalog, u64 address)
{
    const Binary *kernel =
        catalog_add(catalog, (BinaryIdentity){.kind = BINARY_KERNEL,
                                              .path = KERNEL_NAME,
                                              .build_id = host_kernel_build_id(),
                                              .anchor = KERNEL_ANCHOR,
                                              .anchor_address = kallsyms_host_text_start()});
    return binary_file(kernel) ? source_of(binary_locate(kernel, address)) : NULL;
}

static void describe_kernel(ProbeDescription *description, const char *place, Catalog *catalog,
                            GBytes **listing)
{
    const char *colon = strchr(place, ':'), *symbol = colon ? colon + 1 : place;
    g_autofree char *name = g_strndup(symbol, strcspn(symbol, "+"));
    const u64 offset = g_ascii_strtoull(symbol + strlen(name), NULL, 0);
    description->file = colon ? g_strndup(place, (size_t)(colon - place)) : NULL;
    if (str_equal(name, KERNEL_ANCHOR) || str_equal(name, "_text")) {
        *listing = *listing ?: file_read_at(AT_FDCWD, HOST_KALLSYMS);
        KallsymsLine line;
        for (Cursor rest = cursor_over(bytes_view(*listing), false);
             !description->place && kallsyms_next(&rest, &line);) {
            if (!line.address || !bytes_equal_string(line.name, name))
                continue;
            description->place = symbol_at(bytes_view(*listing), line.address + offset);
            description->source = kernel_source_at(catalog, line.address + offset);
        }
    }
    description->place = description->place ?: with_offset(name, offset);
}

static char *argument_names(const char *arguments)
{
    g_auto(GStrv) words = g_strsplit(arguments, " ", -1);
    for (char **word = words; *word; word++)
        *strchrnul(*word, '=') = '\0';
    g_autofree char *names = g_strjoinv(" ", words);
    return text_dup_printable(names);
}

static void description_clear(ProbeDescription *description)
{
    g_free(description->place);
    g_free(description->source);
    g_free(description->file);
    g_free(description->arguments);
}

GArray *probe_describe(const GArray *definitions)
{
    GArray *descriptions = ARRAY_OF(ProbeDescription);
    g_array_set_clear_func(descriptions, (GDestroyNotify)description_clear);
    Catalog *catalog = catalog_new(&(NamingOptions){
        .demangle = true, .detail = DETAIL_SYMBOLS | DETAIL_LINES, .os_release = host_release()});
    g_autoptr(GBytes) listing = NULL;
    FOR_EACH(ProbeDefinition, definition, definitions) {
        ProbeDescription description = {.definition = definition,
                                        .arguments = argument_names(definition->arguments)};
        if (definition->kind == PROBE_USER)
            describe_user(&description, definition->place, catalog);
        else
            describe_kernel(&description, definition->place, catalog, &listing);
        g_autofree char *place = description.place;
        description.place = g_strconcat(place, definition->is_return ? "%return" : "", NULL);
        g_array_append_val(descriptions, description);
    }
    catalog_free(catalog);
    return descriptions;
}
