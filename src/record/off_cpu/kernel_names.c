#include "record/off_cpu/kernel_names.h"

#include "base/lock.h"
#include "process/frame.h"
#include "system/host.h"
#include "system/kallsyms.h"

struct KernelNames {
    Catalog *catalog;     /* apart from the recorder's own, which does not read symbols */
    const Binary *kernel; /* both are NULL without symbols */

    pthread_mutex_t lock; /* guards `interned` */
    GStringChunk *interned;
};

static void read_symbols(KernelNames *names)
{
    names->catalog = catalog_new(&(NamingOptions){.detail = DETAIL_SYMBOLS,
                                                  .ignore_vmlinux = true,
                                                  .hostname = host_name(),
                                                  .os_release = host_release(),
                                                  .kernel_build_id = host_kernel_build_id()});
    const BinaryIdentity kernel = {.kind = BINARY_KERNEL,
                                   .path = KERNEL_NAME,
                                   .anchor = KERNEL_ANCHOR,
                                   .anchor_address = kallsyms_host_text_start()};
    names->kernel = catalog_add(names->catalog, kernel);
    binary_locate(names->kernel, kernel.anchor_address);
}

KernelNames *kernel_names_new(bool wants_symbols)
{
    KernelNames *names = g_new(KernelNames, 1);
    *names = (KernelNames){.lock = PTHREAD_MUTEX_INITIALIZER, .interned = g_string_chunk_new(1024)};
    if (wants_symbols)
        read_symbols(names);
    return names;
}

void kernel_names_free(KernelNames *names)
{
    g_clear_pointer(&names->catalog, catalog_free);
    g_string_chunk_free(names->interned);
    g_free(names);
}

const char *kernel_names_intern(KernelNames *names, const char *name)
{
    g_autofree char *plain = g_strndup(name, strcspn(name, "."));
    LOCK_SCOPE(&names->lock);
    return g_string_chunk_insert_const(names->interned, plain);
}

const char *kernel_names_function(KernelNames *names, u64 offset)
{
    const Symbol *symbol =
        names->kernel ? location_function(binary_locate(names->kernel, offset)) : NULL;
    return symbol ? kernel_names_intern(names, symbol->name) : NULL;
}
