/* Finds symbols of the running kernel by name. */
#include "system/kallsyms.h"
#include "base/file/file.h"
#include "base/text.h"
#include "cli/command.h"
#include "system/modules.h"

#include <errno.h>
#include <fcntl.h>

typedef struct {
    GArray *lines;   /* KallsymsLine, by address */
    GArray *modules; /* Module */
} Kernel;

/* kallsyms has no sizes, so a symbol ends where the next of its module starts. The last one is
 * given the rest of its page. */
static u64 end_of(const Kernel *kernel, const KallsymsLine *line)
{
    const KallsymsLine *all = (const KallsymsLine *)kernel->lines->data;
    const size_t next = UPPER_BOUND(KallsymsLine, address, all, kernel->lines->len, line->address);
    return next < kernel->lines->len && bytes_equal(all[next].module, line->module)
               ? all[next].address
               : (line->address | ((u64)getpagesize() - 1)) + 1;
}

static const Module *module_of(const Kernel *kernel, const KallsymsLine *line)
{
    FOR_EACH(Module, module, kernel->modules)
        if (line->module.size == strlen(module->name) + strlen("[]") &&
            memcmp(line->module.data + 1, module->name, strlen(module->name)) == 0)
            return module;
    return NULL;
}

/* The second range is within the module, for its code. */
static void write_symbol(const Kernel *kernel, const KallsymsLine *line, GString *out)
{
    const Module *module = module_of(kernel, line);
    const Bytes owner = line->module.size ? line->module : bytes_of_string("[kernel]");
    const u64 start = line->address, end = end_of(kernel, line),
              base = module && start - module->start < module->size ? module->start : 0;
    text_untrusted_bytes(out, (const char *)line->name.data, line->name.size);
    text_add(out, ": ");
    text_untrusted_bytes(out, (const char *)owner.data, owner.size);
    text_char(out, ' ');
    if (module || !line->module.size)
        text_untrusted(out, module ? module->path : "[kernel.kallsyms]");
    else
        text_untrusted_bytes(out, (const char *)owner.data, owner.size);
    g_string_append_printf(out, " %#" PRIx64 "-%#" PRIx64 " (%#" PRIx64 "-%#" PRIx64 ")\n", start,
                           end, start - base, end - base);
}

/* Static functions of different files may share a name. */
static void write_matches(const Kernel *kernel, const char *name, GString *out)
{
    const size_t before = out->len;
    const Bytes wanted = bytes_of_string(name);
    FOR_EACH(KallsymsLine, line, kernel->lines)
        if (bytes_equal(line->name, wanted))
            write_symbol(kernel, line, out);
    if (out->len == before) {
        text_untrusted(out, name);
        text_add(out, ": not found\n");
    }
}

static bool run(Invocation *invocation, GError **error)
{
    if (!invocation_parse(invocation, NULL, error))
        return false;
    g_autofree char *list = g_strjoinv(",", invocation->words);
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    if (!*names)
        return fail_usage(invocation, error, "name a symbol");
    g_autoptr(GBytes) text = file_read_at(AT_FDCWD, HOST_KALLSYMS);
    if (!text)
        return fail(error, error_kind(errno), "cannot read " HOST_KALLSYMS ": %s",
                    g_strerror(errno));
    g_autoptr(GArray) lines = kallsyms_sorted_lines(bytes_view(text));
    if (!lines->len || !g_array_index(lines, KallsymsLine, lines->len - 1).address)
        return fail(error, ERROR_PERMISSION,
                    "the kernel hides its addresses from this user (run perch with sudo, or see "
                    "the sysctl kernel.kptr_restrict)");
    g_autoptr(GArray) modules = modules_loaded();
    modules_identify(modules);
    invocation_explainer(invocation)(HOST_KALLSYMS " has %u symbols, and %u module%s loaded",
                                     lines->len, modules->len, modules->len == 1 ? " is" : "s are");
    g_autoptr(GString) out = g_string_new(NULL);
    for (char **name = names; *name; name++)
        write_matches(&(Kernel){.lines = lines, .modules = modules}, *name, out);
    invocation->terminal.avoids_pager = true;
    return terminal_write(&invocation->terminal, out);
}

static const Example examples[] = {
    {"kallsyms schedule,tcp_sendmsg", "where those two functions start and end"},
    {0},
};

const Command command_kallsyms = {
    .name = "kallsyms",
    .operands = "SYMBOL[,SYMBOL...]",
    .summary = "Find symbols in the running kernel",
    .options = (const Option[]){OPTIONS_END},
    .examples = examples,
    .run = run,
};
